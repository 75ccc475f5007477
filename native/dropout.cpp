// The operator vulnassay::dropout. libtorch's CPU dropout draws its mask one element at a time on one thread, which
// can take a third of a training step. Here an element's fate is a hash of its index and of a key from torch's seeded
// generator: the loop vectorises, any number of threads gives the same mask, and backward recomputes the mask
// instead of storing it.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/TensorIterator.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/empty_like.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <bit>

#if defined(__x86_64__) && defined(__linux__) && __GNUC__ >= 12
#define FOR_EACH_INSTRUCTION_SET __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
#define FOR_EACH_INSTRUCTION_SET __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_INSTRUCTION_SET
#endif

namespace {

struct Mask {
  uint64_t key;
  uint32_t dropBelow;
  float scale;

  // MurmurHash3's finaliser.
  static uint32_t mix(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return x ^ (x >> 16);
  }

  // The key enters twice, so that two masks are never shifted copies of one sequence.
  float apply(float value, uint32_t index) const {
    uint32_t draw = mix(mix(index + static_cast<uint32_t>(key)) ^ static_cast<uint32_t>(key >> 32));
    return std::bit_cast<float>(std::bit_cast<uint32_t>(value * scale) & -static_cast<uint32_t>(draw >= dropBelow));
  }
};

FOR_EACH_INSTRUCTION_SET void drop(const float* in, float* out, uint32_t first, int64_t count, Mask mask) {
  for (int64_t i = 0; i < count; i++) out[i] = mask.apply(in[i], first + static_cast<uint32_t>(i));
}

// A bfloat16 is the upper half of a float. The result is rounded to the nearest, ties to even.
FOR_EACH_INSTRUCTION_SET void drop(const uint16_t* in, uint16_t* out, uint32_t first, int64_t count, Mask mask) {
  for (int64_t i = 0; i < count; i++) {
    float value = std::bit_cast<float>(static_cast<uint32_t>(in[i]) << 16);
    uint32_t bits = std::bit_cast<uint32_t>(mask.apply(value, first + static_cast<uint32_t>(i)));
    out[i] = static_cast<uint16_t>((bits + 0x7fffu + ((bits >> 16) & 1)) >> 16);
  }
}

template <typename T>
void dropAll(const at::Tensor& in, at::Tensor& out, Mask mask) {
  auto* start = static_cast<T*>(out.data_ptr());
  at::TensorIterator::unary_op(out, in).for_each([&](char** data, const int64_t*, int64_t count) {
    auto* target = reinterpret_cast<T*>(data[0]);
    drop(reinterpret_cast<const T*>(data[1]), target, static_cast<uint32_t>(target - start), count, mask);
  });
}

at::Tensor masked(const at::Tensor& input, double p, int64_t key) {
  auto in = input.contiguous();
  auto out = at::empty_like(in);
  Mask mask{static_cast<uint64_t>(key), static_cast<uint32_t>(p * 4294967296.0), static_cast<float>(1 / (1 - p))};
  if (in.scalar_type() == at::kFloat) dropAll<float>(in, out, mask);
  else dropAll<uint16_t>(in, out, mask);
  return out;
}

struct Dropout : torch::autograd::Function<Dropout> {
  using Context = torch::autograd::AutogradContext;

  static at::Tensor forward(Context* context, const at::Tensor& input, double p, int64_t key) {
    context->saved_data["p"] = p;
    context->saved_data["key"] = key;
    return masked(input, p, key);
  }

  static torch::autograd::variable_list backward(Context* context, torch::autograd::variable_list grads) {
    return {masked(grads[0], context->saved_data["p"].toDouble(), context->saved_data["key"].toInt()), {}, {}};
  }
};

at::Tensor dropout(const at::Tensor& input, double p) {
  bool covered = input.is_cpu() && (input.scalar_type() == at::kFloat || input.scalar_type() == at::kBFloat16);
  if (!covered || p <= 0 || p >= 1) return at::dropout(input, p, true);
  auto key = at::detail::getDefaultCPUGenerator().get<at::CPUGeneratorImpl>()->random64();
  return Dropout::apply(input, p, static_cast<int64_t>(key));
}

}  // namespace

TORCH_LIBRARY(vulnassay, library) { library.def("dropout(Tensor input, float p) -> Tensor", dropout); }
