#include "server/engine/input.h"

#include "server/catalog/operation.h"
#include "server/wire/packed.h"
#include "server/wire/plain.h"

namespace gpudict::server {

absl::StatusOr<Input> Input::Read(Device& device, const Meter& meter, const v1::Column& wire,
                                  Role role) {
  Input input;
  input.wire_ = &wire;
  input.role_ = role;
  input.is_plain_ = !IsPacked(wire);
  if (input.is_plain_) {
    if (wire.ByteSizeLong() == 0) return input;
    input.bytes_ = wire.SpaceUsedLong();
    input.charge_ = meter.Charge(input.bytes_);
    return input;
  }
  GPUDICT_ASSIGN_OR_RETURN(Column column, ReadPacked(device, wire, role));
  input.bytes_ = column.allocated_bytes();
  input.column_ = meter.Hold(std::move(column));
  // gRPC lends the request as const, but it is this call's alone and would keep a second copy.
  const_cast<v1::Column&>(wire).Clear();
  return input;
}

absl::Status Input::Resolve(Device& device, const Meter& meter, std::optional<Type> type) {
  if (!is_plain_) return type ? CheckType(*column_, *type, role_) : absl::OkStatus();
  GPUDICT_ASSIGN_OR_RETURN(Column column, ReadPlain(device, *wire_, type, role_));
  column_ = meter.Hold(std::move(column));
  return absl::OkStatus();
}

}  // namespace gpudict::server
