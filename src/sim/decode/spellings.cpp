#include "sim/decode/spellings.hpp"

#include <initializer_list>
#include <span>

namespace aqlet::sim {
namespace {

// Replaces a part of a name. '^' and '$' stand for its two ends.
struct Rule {
  std::string_view from, to;
};

constexpr Rule kAluRules[] = {
    {"^v_dual_", "^v_"},
    {"_nc_", "_"},
    {"^s_add_co_ci_", "^s_addc_"},
    {"^s_sub_co_ci_", "^s_subb_"},
    {"^s_add_co_", "^s_add_"},
    {"^s_sub_co_", "^s_sub_"},
    {"^s_addk_co_", "^s_addk_"},
    {"_addc_co_", "_add_co_ci_"},
    {"_subb_co_", "_sub_co_ci_"},
    {"_subbrev_co_", "_subrev_co_ci_"},
    {"_mad_co_", "_mad_"},
    {"_andn1_", "_and_not0_"},
    {"_andn2_", "_and_not1_"},
    {"_orn1_", "_or_not0_"},
    {"_orn2_", "_or_not1_"},
    {"_ff1_", "_ctz_"},
    {"_flbit_i32_b", "_clz_i32_u"},
    {"_flbit_", "_cls_"},
    {"_ffbh_u32", "_clz_i32_u32"},
    {"_ffbh_", "_cls_"},
    {"_ffbl_", "_ctz_i32_"},
    {"_legacy_f32", "_dx9_zero_f32"},
    {"_flr_", "_floor_"},
    {"_rpi_", "_nearest_"},
    {"_pkrtz_", "_pk_rtz_"},
    {"_pknorm_", "_pk_norm_"},
    {"_dot2c_", "_dot2acc_"},
    {"_dot4c_", "_dot4acc_"},
    {"_dot8c_", "_dot8acc_"},
    {"_accvgpr_read_", "_mov_"},
    {"_accvgpr_write_", "_mov_"},
    {"_accvgpr_mov_", "_mov_"},
    {"_rcp_iflag_", "_rcp_"},
};

// Every memory instruction becomes SPACE_OPERATION_TYPE, with any placement in half a register before the type.
constexpr Rule kMemoryRules[] = {
    {"_read2st64_", "_load_2addr_stride64_"},
    {"_read2_", "_load_2addr_"},
    {"_read_", "_load_"},
    {"_write2st64_", "_store_2addr_stride64_"},
    {"_write2_", "_store_2addr_"},
    {"_write_", "_store_"},
    {"_wrxchg2st64_", "_swap_2addr_stride64_"},
    {"_wrxchg2_", "_swap_2addr_"},
    {"_wrxchg_", "_swap_"},
    {"_storexchg_", "_swap_"},
    {"_cmpstore_", "_cmpswap_"},
    {"_num_", "_"},
    {"_csub", "_sub_clamp"},
    {"_dword_addtid", "_addtid_dword"},
    {"_dwordx16", "_b512"},
    {"_dwordx8", "_b256"},
    {"_dwordx4", "_b128"},
    {"_dwordx3", "_b96"},
    {"_dwordx2", "_b64"},
    {"_dword", "_b32"},
    {"_ubyte", "_u8"},
    {"_sbyte", "_i8"},
    {"_byte", "_b8"},
    {"_ushort", "_u16"},
    {"_sshort", "_i16"},
    {"_short", "_b16"},
    {"_smin_x2", "_min_i64"},
    {"_smax_x2", "_max_i64"},
    {"_fmin_x2", "_min_f64"},
    {"_fmax_x2", "_max_f64"},
    {"_fcmpswap_x2", "_cmpswap_f64"},
    {"_x2$", "_u64$"},
    {"_smin", "_min_i32"},
    {"_smax", "_max_i32"},
    {"_fmin", "_min_f32"},
    {"_fmax", "_max_f32"},
    {"_fcmpswap", "_cmpswap_f32"},
    {"_umin", "_min"},
    {"_umax", "_max"},
};

bool is_memory(std::string_view name) {
  for (const std::string_view prefix :
       {"ds_", "global_", "flat_", "scratch_", "buffer_", "s_load_", "s_store_", "s_atomic_", "s_buffer_"})
    if (name.starts_with(prefix)) return true;
  return false;
}

std::string rewrite(std::span<const Rule> rules, std::string_view name) {
  std::string marked = "^" + std::string(name) + "$";
  for (const Rule& rule : rules)
    if (const size_t at = marked.find(rule.from); at != std::string::npos)
      marked.replace(at, rule.from.size(), rule.to);
  return marked.substr(1, marked.size() - 2);
}

std::string canonical_memory_name(std::string_view mnemonic) {
  std::string name = rewrite(kMemoryRules, mnemonic);
  for (const std::string_view placement : {"_d16_hi", "_d16"}) {
    if (!name.ends_with(placement)) continue;
    name.resize(name.size() - placement.size());
    name.insert(name.rfind('_'), placement);
  }
  const bool has_type = name.back() >= '0' && name.back() <= '9';
  if (name.find("_atomic_") != std::string::npos && !has_type) name += "_u32";
  return name;
}

}  // namespace

std::string_view without_encoding(std::string_view mnemonic) {
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"})
    if (mnemonic.ends_with(suffix)) mnemonic.remove_suffix(suffix.size());
  return mnemonic;
}

std::string canonical_name(std::string_view mnemonic) {
  mnemonic = without_encoding(mnemonic);
  return is_memory(mnemonic) ? canonical_memory_name(mnemonic) : rewrite(kAluRules, mnemonic);
}

}  // namespace aqlet::sim
