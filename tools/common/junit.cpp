#include "common/junit.hpp"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "support/text.hpp"

namespace aqlet::cli {
namespace {

using Outcome = JunitCase::Outcome;

// XML has no way to write most control characters, or bytes that are not UTF-8.
void set(pugi::xml_node node, const char* attribute, const std::string& text) {
  node.append_attribute(attribute) = printable(text).c_str();
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
    lines += printable(text.substr(0, end)) + '\n';
  return lines + printable(text);
}

void add_case(pugi::xml_node parent, const JunitCase& one) {
  pugi::xml_node node = parent.append_child("testcase");
  set(node, "classname", one.group);
  set(node, "name", one.name);
  if (one.outcome != Outcome::passed) {
    node = node.append_child(one.outcome == Outcome::failed ? "failure" : "skipped");
    set(node, "message", one.message);
  } else if (!one.details.empty()) {
    node = node.append_child("system-out");
  }
  if (!one.details.empty()) node.text() = printable_lines(one.details).c_str();
}

}  // namespace

std::string to_xml(const JunitSuite& suite) {
  const auto count = [&](Outcome outcome) {
    return std::count_if(suite.cases.begin(), suite.cases.end(), [&](auto& one) { return one.outcome == outcome; });
  };
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");

  pugi::xml_node node = document.append_child("testsuites").append_child("testsuite");
  set(node, "name", suite.name);
  node.append_attribute("tests") = suite.cases.size();
  node.append_attribute("failures") = count(Outcome::failed);
  node.append_attribute("errors") = 0;
  node.append_attribute("skipped") = count(Outcome::skipped);
  pugi::xml_node properties = node.append_child("properties");
  for (const auto& [name, value] : suite.properties) {
    const pugi::xml_node property = properties.append_child("property");
    set(property, "name", name);
    set(property, "value", value);
  }
  for (const JunitCase& one : suite.cases) add_case(node, one);

  std::ostringstream xml;
  document.save(xml, "  ");
  return std::move(xml).str();
}

}  // namespace aqlet::cli
