#include "cuda/blas.h"

#include <cublas_v2.h>

namespace rpca {
namespace {

void check(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) throw_cuda_error(action, cublasGetStatusString(status));
}

// cuBLAS checks this even for a matrix of one column, or of none.
template <class T>
int leading_dimension(const Plane<T>& matrix) {
  return greater(static_cast<int>(matrix.stride), greater(matrix.width, 1));
}

}  // namespace

CudaBlas::CudaBlas(std::shared_ptr<CudaStream> stream) : stream_(std::move(stream)) {
  const CurrentContext current(stream_->context());
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "start cuBLAS");
  handle_.reset(handle, [stream = stream_](cublasHandle_t owned) {
    stream->release_after_work([&] { cublasDestroy(owned); });
  });
  check(cublasSetStream(handle, stream_->handle()), "start cuBLAS");
}

// The default math mode keeps full single precision: it does not use TF32.
void CudaBlas::gram(Plane<const float> columns, Plane<float> result) {
  const float one = 1;
  const float zero = 0;
  const CurrentContext current(stream_->context());
  check(cublasSgemm(handle_.get(), CUBLAS_OP_T, CUBLAS_OP_N, columns.height, columns.height,
                    columns.width, &one, columns.data, leading_dimension(columns), columns.data,
                    leading_dimension(columns), &zero, result.data, leading_dimension(result)),
        "multiply matrices");
}

}  // namespace rpca
