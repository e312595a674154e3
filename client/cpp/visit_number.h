// From an Element known at run time to the C++ type that holds it.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "client/cpp/type.h"

namespace gpudict::client {

// Calls `visit` with a zero of the type of `element`, which must be numeric.
template <typename Visit>
auto VisitNumber(Element element, Visit visit) {
  // clang-format off
  switch (element) {
    case Element::kInt8: return visit(int8_t{});
    case Element::kInt16: return visit(int16_t{});
    case Element::kInt32: return visit(int32_t{});
    case Element::kInt64: return visit(int64_t{});
    case Element::kUint8: return visit(uint8_t{});
    case Element::kUint16: return visit(uint16_t{});
    case Element::kUint32: return visit(uint32_t{});
    case Element::kUint64: return visit(uint64_t{});
    case Element::kFloat16: return visit(_Float16{});
    case Element::kFloat32: return visit(float{});
    case Element::kFloat64: return visit(double{});
    default: std::abort();
  }
  // clang-format on
}

}  // namespace gpudict::client
