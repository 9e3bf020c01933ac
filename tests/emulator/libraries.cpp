// Stand-ins for cuFFT and cuBLAS: the definitions of their results, in double precision.
#include <cublas_v2.h>
#include <cufft.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>

#include "emulator/device.h"

struct cublasContext {
  CUstream stream = nullptr;
};

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
namespace rpca::emulator {
namespace {

using Line = std::vector<std::complex<double>>;

struct Plan {
  int length, count, step, distance;
  CUstream stream;
};

std::map<cufftHandle, Plan> plans;
cufftHandle next_plan = 1;

// Splits on the least factor of the length. roots[k * step] is the k-th root of unity.
void fourier(const std::complex<double>* in, int step, int length, const Line& roots,
             std::complex<double>* out) {
  if (length == 1) {
    out[0] = in[0];
    return;
  }
  int factor = 2;
  while (length % factor != 0) ++factor;
  const int part = length / factor;
  Line parts(length);
  for (int i = 0; i < factor; ++i) {
    fourier(in + i * step, step * factor, part, roots, &parts[i * part]);
  }
  for (int k = 0; k < length; ++k) {
    out[k] = 0;
    for (int i = 0; i < factor; ++i) {
      out[k] += parts[i * part + k % part] * roots[i * k % length * step];
    }
  }
}

void execute(const Plan& plan, cufftComplex* data, int direction) {
  Line roots(plan.length), line(plan.length), result(plan.length);
  for (int k = 0; k < plan.length; ++k) {
    roots[k] = std::polar(1.0, direction * 2 * M_PI * k / plan.length);
  }
  for (int i = 0; i < plan.count; ++i, data += plan.distance) {
    for (int k = 0; k < plan.length; ++k) line[k] = {data[k * plan.step].x, data[k * plan.step].y};
    fourier(line.data(), 1, plan.length, roots, result.data());
    for (int k = 0; k < plan.length; ++k) {
      data[k * plan.step] = {static_cast<float>(result[k].real()),
                             static_cast<float>(result[k].imag())};
    }
  }
}

cufftResult fft_call(const std::function<CUresult()>& body) {
  const CUresult result = call_in_context(body);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return CUFFT_ALLOC_FAILED;
  return result == CUDA_SUCCESS ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

cublasStatus_t blas_call(const std::function<CUresult()>& body) {
  const CUresult result = call_in_context(body);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return CUBLAS_STATUS_ALLOC_FAILED;
  return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

bool is_matrix(const float* data, int rows, int columns, int leading) {
  if (rows < 0 || columns < 0 || leading < std::max(rows, 1)) return false;
  return rows == 0 || columns == 0 ||
         is_device_memory(data, sizeof(float) * (std::size_t{1} * leading * (columns - 1) + rows));
}

}  // namespace

extern "C" {

// Without both embeddings cuFFT ignores the steps, so they are required here.
cufftResult cufftPlanMany(cufftHandle* plan, int rank, int* length, int* in_embed, int in_step,
                          int in_distance, int* out_embed, int out_step, int out_distance,
                          cufftType type, int count) {
  if (rank != 1 || type != CUFFT_C2C || in_embed == nullptr || out_embed == nullptr ||
      in_step != out_step || in_distance != out_distance || *length < 1 || count < 1) {
    return CUFFT_INVALID_VALUE;
  }
  return fft_call([&] {
    *plan = next_plan++;
    plans[*plan] = {*length, count, in_step, in_distance, nullptr};
    return CUDA_SUCCESS;
  });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return fft_call([&] {
    plans.at(plan).stream = stream;
    return CUDA_SUCCESS;
  });
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* in, cufftComplex* out, int direction) {
  return fft_call([&] {
    const Plan plan = plans.at(handle);
    const std::size_t last = (plan.length - 1L) * plan.step + (plan.count - 1L) * plan.distance;
    if (in != out || !is_device_memory(in, sizeof(*in) * (last + 1))) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    return enqueue(plan.stream, [=] { execute(plan, in, direction); });
  });
}

cufftResult cufftDestroy(cufftHandle plan) {
  release_in_context([&] { plans.erase(plan); });
  return CUFFT_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_ALLOC_FAILED ? "the resource allocation failed"
                                              : "the function failed to launch on the GPU";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return blas_call([&] {
    *handle = new cublasContext;
    return CUDA_SUCCESS;
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  release_in_context([&] { delete handle; });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                           int m, int n, int k, const float* alpha, const float* a, int lda,
                           const float* b, int ldb, const float* beta, float* c, int ldc) {
  return blas_call([&] {
    if (on_a != CUBLAS_OP_T || on_b != CUBLAS_OP_N || *alpha != 1 || *beta != 0 ||
        !is_matrix(a, k, m, lda) || !is_matrix(b, k, n, ldb) || !is_matrix(c, m, n, ldc)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    return enqueue(handle->stream, [=] {
      for (long j = 0; j < n; ++j) {
        for (long i = 0; i < m; ++i) {
          double sum = 0;
          for (long p = 0; p < k; ++p) sum += double{a[p + i * lda]} * b[p + j * ldb];
          c[i + j * ldc] = static_cast<float>(sum);
        }
      }
    });
  });
}

}  // extern "C"
}  // namespace rpca::emulator
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
