// The parameters of one recording. A plain value, which any thread may read.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "aqlet/error.hpp"
#include "aqlet/recording.hpp"

namespace aqlet::detail {

// A ParameterValue that borrows.
using Value = std::variant<ArgView, Dim3, DynamicLds>;

class ParameterTable {
 public:
  ParameterTable();

  // Both throw invalid_argument. The second adds nothing for a name that is here with the same type.
  uint32_t add(std::string_view name, const ParameterValue& initial);
  void merge(const ParameterTable& other);

  size_t size() const { return records_.size(); }
  const std::string& name(uint32_t index) const { return records_[index].name; }
  const std::vector<Value>& initial_values() const { return initial_values_; }
  Parameter handle(uint32_t index) const;

  bool has(std::string_view name) const { return by_name_.contains(name); }
  std::optional<uint32_t> find(ParameterId parameter) const;
  // These throw invalid_argument.
  uint32_t index_of(ParameterId parameter) const;
  uint32_t index_of(std::string_view name) const;

  // The value that a submit gives the parameter. It borrows from `given`.
  Value checked(uint32_t index, const ParameterValue& given) const;

  [[noreturn]] void refuse(uint32_t index, Errc code, std::string_view problem, std::vector<Field> fields = {}) const;

 private:
  struct Record {
    std::string name;
    ParameterValue initial;
  };

  ArgView checked(uint32_t index, ArgType declared, ArgView given) const;

  uint32_t id_;
  std::vector<Record> records_;
  // They borrow from the records.
  std::vector<Value> initial_values_;
  std::map<std::string, uint32_t, std::less<>> by_name_;
  // For each recording that has been appended, the places of its parameters here.
  std::map<uint32_t, std::vector<uint32_t>> appended_;
};

}  // namespace aqlet::detail
