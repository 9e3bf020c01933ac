// Matrix products with cuBLAS.
#pragma once

#include "cuda/stream.h"

struct cublasContext;

namespace rpca {

class CudaBlas {
 public:
  explicit CudaBlas(std::shared_ptr<CudaStream> stream);

  void gram(Plane<const float> columns, Plane<float> result);

 private:
  std::shared_ptr<CudaStream> stream_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace rpca
