#include "core/device/cuda_device.h"

#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gpudict {

// The CUDA objects, which last as long as any memory from them. Allocates device memory in stream
// order from a pool, which packs small tables together.
class CudaContext final : public Allocator {
 public:
  CudaContext(int index, const DeviceOptions& options)
      : index_(index), on_fatal_error_(options.on_fatal_error) {
    Bind();
    Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                      .location = {cudaMemLocationTypeDevice, index}};
    Check(cudaMemPoolCreate(&pool_, &properties));
    uint64_t keep_everything = UINT64_MAX;
    Check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_everything));
    Check(cudaMalloc(reinterpret_cast<void**>(&counter_), sizeof *counter_));
    Check(cudaMallocHost(reinterpret_cast<void**>(&landing_), sizeof *landing_));
  }

  ~CudaContext() override {
    cudaSetDevice(index_);
    cudaStreamSynchronize(stream_);
    cudaFreeHost(landing_);
    cudaFree(counter_);
    cudaMemPoolDestroy(pool_);
    cudaStreamDestroy(stream_);
  }

  std::byte* Allocate(uint64_t bytes) override {
    void* data = nullptr;
    if (Allocated(cudaMallocFromPoolAsync(&data, bytes, pool_, stream()))) {
      return static_cast<std::byte*>(data);
    }
    Trim();
    const bool allocated = Allocated(cudaMallocFromPoolAsync(&data, bytes, pool_, stream()));
    return allocated ? static_cast<std::byte*>(data) : nullptr;
  }

  void Free(std::byte* data, uint64_t /*bytes*/) override { Check(cudaFreeAsync(data, stream())); }

  void Trim() override {
    Check(cudaStreamSynchronize(stream()));
    Check(cudaMemPoolTrimTo(pool_, 0));
  }

  void Bind() const { Check(cudaSetDevice(index_)); }

  cudaStream_t stream() const {
    Bind();
    return stream_;
  }

  void Check(cudaError_t error) const {
    if (error == cudaSuccess) return;
    const std::string message = absl::StrCat("fatal CUDA error: ", cudaGetErrorString(error));
    if (on_fatal_error_) {
      on_fatal_error_(absl::InternalError(message));
    } else {
      std::fprintf(stderr, "%s\n", message.c_str());
    }
    std::_Exit(EXIT_FAILURE);
  }

  // Running out of memory is the one error that leaves the GPU usable.
  bool Allocated(cudaError_t error) const {
    if (error != cudaErrorMemoryAllocation) {
      Check(error);
      return true;
    }
    cudaGetLastError();
    return false;
  }

  cudaMemPool_t pool() const { return pool_; }
  uint64_t* counter() const { return counter_; }
  uint64_t* landing() const { return landing_; }

 private:
  int index_;
  std::function<void(const absl::Status&)> on_fatal_error_;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  uint64_t* counter_ = nullptr;
  uint64_t* landing_ = nullptr;
};

namespace {

class PinnedAllocator final : public Allocator {
 public:
  explicit PinnedAllocator(std::shared_ptr<CudaContext> context) : context_(std::move(context)) {}

  std::byte* Allocate(uint64_t bytes) override {
    context_->Bind();
    void* data = nullptr;
    const bool allocated = context_->Allocated(cudaHostAlloc(&data, bytes, cudaHostAllocMapped));
    return allocated ? static_cast<std::byte*>(data) : nullptr;
  }

  void Free(std::byte* data, uint64_t /*bytes*/) override {
    context_->Bind();
    context_->Check(cudaFreeHost(data));
  }

 private:
  std::shared_ptr<CudaContext> context_;
};

#ifdef GPUDICT_CUDA
constexpr bool kHasKernels = true;
#else
constexpr bool kHasKernels = false;
#endif

absl::StatusOr<cudaDeviceProp> UsableGpu(int index) {
  const auto none = [index](std::string_view why) {
    return absl::FailedPreconditionError(
        absl::StrCat("no usable GPU at cuda:", index, " (", why,
                     "); gpudict needs compute capability 8.0 and driver 580, or --device cpu"));
  };
  if (!kHasKernels) return none("this build has no GPU code");
  cudaDeviceProp properties{};
  if (cudaError_t error = cudaGetDeviceProperties(&properties, index); error != cudaSuccess) {
    cudaGetLastError();
    return none(cudaGetErrorString(error));
  }
  if (properties.major < 8) return none(absl::StrCat(properties.name, " is too old"));
  return properties;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> CudaDevice::Open(const DeviceOptions& options, int index) {
  GPUDICT_ASSIGN_OR_RETURN(const cudaDeviceProp properties, UsableGpu(index));
  auto context = std::make_shared<CudaContext>(index, options);
  size_t free = 0;
  size_t total = 0;
  context->Check(cudaMemGetInfo(&free, &total));
  Traits traits{.is_gpu = true,
                .description = absl::StrCat("cuda:", index, " (", properties.name, ")"),
                .default_budget = free / 100 * 85,
                .stored = context,
                .scratch = context,
                .host = MakeCachingAllocator(std::make_shared<PinnedAllocator>(context))};
  return std::unique_ptr<Device>(new CudaDevice(options, std::move(traits), std::move(context)));
}

CudaDevice::CudaDevice(const DeviceOptions& options, Traits traits,
                       std::shared_ptr<CudaContext> context)
    : Device(options, std::move(traits)), context_(std::move(context)) {}

void CudaDevice::Copy(void* to, const void* from, uint64_t bytes) {
  if (bytes != 0) Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()));
}

void CudaDevice::Fill(void* to, uint8_t byte, uint64_t bytes) {
  if (bytes != 0) Check(cudaMemsetAsync(to, byte, bytes, stream()));
}

void CudaDevice::Synchronize() { Check(cudaStreamSynchronize(stream())); }

uint64_t CudaDevice::Read(const uint64_t* word) {
  Copy(context_->landing(), word, sizeof *word);
  Synchronize();
  return *context_->landing();
}

uint64_t CudaDevice::reserved_bytes() const {
  uint64_t bytes = 0;
  Check(cudaMemPoolGetAttribute(context_->pool(), cudaMemPoolAttrReservedMemCurrent, &bytes));
  return bytes;
}

cudaStream_t CudaDevice::stream() const { return context_->stream(); }

void CudaDevice::Check(cudaError_t error) const { context_->Check(error); }

uint64_t* CudaDevice::ClearedCounter() {
  Fill(context_->counter(), 0, sizeof(uint64_t));
  return context_->counter();
}

}  // namespace gpudict
