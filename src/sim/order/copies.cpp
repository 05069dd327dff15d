#include "sim/order/copies.hpp"

#include "sim/order/lines.hpp"

namespace aqlet::sim {

std::optional<Conflict> enter_copy(const QueuedCopy& copy, const PacketPlace& place) {
  GlobalShadow& shadow = place.order.shadow;
  GlobalShadow::Cursor cursor;
  std::optional<Conflict> first;
  const auto relate = [&](const Touch& other) {
    return place.past.has_finished(other.packet) ? Relation::before : Relation::other_launch;
  };
  for (const auto& [begin, kind] :
       {std::pair(copy.source, Touch::Kind::load), {copy.destination, Touch::Kind::store}}) {
    const uint64_t end = begin + copy.size;
    for (uint64_t address = align_down(begin, kLineBytes); address < end; address += kLineBytes) {
      shadow.make_room();
      GlobalShadow::Page& page = cursor.page(shadow, address);
      const std::lock_guard lock(page);
      LineKeeper line(shadow, page, address);
      const Touch mine = Touch::of_transfer(place.id, bytes_between(address, begin, end), kind);
      for (const Touch& earlier : line.touches()) {
        const ByteMask bytes = earlier.bytes & mine.bytes;
        if (first || bytes == 0 || (earlier.is_load() && mine.is_load())) continue;
        const std::optional<Lack> lack = lack_between_packets(place, earlier, mine.is_load(), true);
        if (lack && !place.order.has_learned(place, earlier.packet)) first = {*lack, address, bytes, mine, earlier};
      }
      mine.is_load() ? line.share(mine, 0, relate) : line.replace(mine, 0, 0, relate);
    }
  }
  return first;
}

}  // namespace aqlet::sim
