// Building the JSON that scripts read.
#pragma once

#include "profiler/profile/TopDown.h"
#include "profiler/profile/Waiting.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

namespace tma {
struct Machine;
struct Report;
struct StructMap;
struct Whereabouts;
struct Causality;
struct Leverage;
} // namespace tma

namespace tma::js {

using Json = nlohmann::ordered_json;

inline double toFourPlaces(double Value) {
  return std::round(Value * 1e4) / 1e4;
}

/// A key with nothing behind it is absent.
inline Json
object(std::initializer_list<std::pair<const char *, Json>> Members) {
  Json Object = Json::object();
  for (const auto &[Key, Value] : Members)
    if (!(Value.is_string() ? Value.get_ref<const std::string &>().empty()
                            : Value.empty()))
      Object[Key] = Value;
  return Object;
}

inline Json with(Json Object, const Json &More) {
  Object.update(More);
  return Object;
}

template <typename Number> Json unlessZero(Number Value) {
  return Value == 0 ? Json() : Json(Value);
}

template <typename Range, typename Function>
Json array(const Range &Items, Function Convert) {
  Json Array = Json::array();
  for (const auto &Item : Items)
    Array.push_back(Convert(Item));
  return Array;
}

inline Json number(std::optional<double> Value) {
  return Value ? Json(toFourPlaces(*Value)) : Json();
}

/// All but the findings and the verdicts.
Json jsonOfFunnel(const Report &R);
Json jsonOfMap(const StructMap &Map);
Json jsonOfMachine(const Machine &Host);
/// The tree, and the names of what holds the code back.
Json jsonOfBottleneck(const TopDown &Tree, Regime Where = Regime::Cpu);
Json jsonOfPlace(const Whereabouts &W);
Json jsonOfCausality(const Causality &C);
Json jsonOfGains(const Leverage &L);

/// Escaping all but ASCII keeps control characters from a terminal.
inline std::string dump(const Json &Document) {
  return Document.dump(2, ' ', /*ensure_ascii=*/true,
                       Json::error_handler_t::replace) +
         '\n';
}

} // namespace tma::js
