// Included ahead of everything under ASan. The packaged Abseil, Protobuf and gRPC are built without
// it, so their headers must not switch to the layouts and the poisoning that they use with it.
#pragma once

#include "absl/base/config.h"

#undef ABSL_HAVE_ADDRESS_SANITIZER
