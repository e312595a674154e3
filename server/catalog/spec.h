// Checks what clients say about dictionaries, and turns it into the core's terms.
#pragma once

#include <string_view>

#include "absl/random/bit_gen_ref.h"
#include "core/dictionary/encoder.h"
#include "gpudict/v1/dictionary.pb.h"

namespace gpudict::server {

absl::Status CheckName(std::string_view name);

// Gives the spec with its defaults and its UUID filled in.
absl::StatusOr<v1::DictionarySpec> CompleteSpec(v1::DictionarySpec spec, absl::BitGenRef random);

absl::StatusOr<MapOptions> OptionsOf(const v1::DictionarySpec& spec);
EncoderState StateOf(const v1::EncoderSpec& spec);

}  // namespace gpudict::server
