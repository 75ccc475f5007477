// Node-API bridge to libtorch. It knows nothing of models: any operator is called by name, and its arguments are
// converted as its schema says. JavaScript holds tensors as integer handles and releases them itself.
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty.h>
#include <c10/core/GradMode.h>
#include <napi.h>

#include <csignal>
#include <cstring>
#ifdef __linux__
#include <sys/prctl.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace {

using Info = Napi::CallbackInfo;

// Never destroyed: at exit, a GPU's driver may be gone before a static destructor frees its tensors.
auto& tensors = *new std::unordered_map<int64_t, at::Tensor>();
int64_t nextHandle = 0;

int64_t toInt(Napi::Value value) { return value.As<Napi::Number>().Int64Value(); }
std::string toText(Napi::Value value) { return value.As<Napi::String>().Utf8Value(); }

at::Tensor& toTensor(Napi::Value handle) {
  auto found = tensors.find(toInt(handle));
  TORCH_CHECK(found != tensors.end(), "a tensor was used after its release");
  return found->second;
}

template <typename T, typename Convert>
std::vector<T> toVector(Napi::Value value, Convert convert) {
  auto array = value.As<Napi::Array>();
  std::vector<T> items;
  for (uint32_t i = 0; i < array.Length(); i++) items.push_back(convert(array.Get(i)));
  return items;
}

c10::IValue toArgument(Napi::Value value, const c10::TypePtr& type) {
  using Kind = c10::TypeKind;
  switch (type->kind()) {
    case Kind::OptionalType:
      return value.IsNull() ? c10::IValue() : toArgument(value, type->containedType(0));
    case Kind::TensorType:
      return toTensor(value);
    case Kind::IntType:
    case Kind::SymIntType:
      return toInt(value);
    case Kind::FloatType:
    case Kind::NumberType:
      return value.As<Napi::Number>().DoubleValue();
    case Kind::BoolType:
      return value.As<Napi::Boolean>().Value();
    case Kind::StringType:
      return toText(value);
    case Kind::DeviceObjType:
      return c10::Device(toText(value));
    case Kind::ListType:
      if (type->containedType(0)->kind() == Kind::TensorType) return toVector<at::Tensor>(value, toTensor);
      return toVector<int64_t>(value, toInt);
    default:
      TORCH_CHECK(false, "arguments of type ", type->str(), " are not supported");
  }
}

Napi::Value hold(Napi::Env env, at::Tensor tensor) {
  tensors.emplace(nextHandle, std::move(tensor));
  return Napi::Number::New(env, static_cast<double>(nextHandle++));
}

// call(name, overload, positional, named) returns the handles of all resulting tensors as one flat array.
Napi::Value call(const Info& info) {
  auto op = c10::Dispatcher::singleton().findSchemaOrThrow(toText(info[0]).c_str(), toText(info[1]).c_str());
  auto positional = info[2].As<Napi::Array>();
  auto named = info[3].As<Napi::Object>();
  uint32_t unused = positional.Length() + named.GetPropertyNames().Length();
  torch::jit::Stack stack;
  for (const auto& argument : op.schema().arguments()) {
    auto index = static_cast<uint32_t>(stack.size());
    Napi::Value value = index < positional.Length() ? positional.Get(index) : named.Get(argument.name());
    if (value.IsUndefined()) {
      TORCH_CHECK(argument.default_value(), op.schema().name(), " needs its argument ", argument.name());
      stack.push_back(*argument.default_value());
    } else {
      stack.push_back(toArgument(value, argument.type()));
      unused--;
    }
  }
  TORCH_CHECK(unused == 0, "an argument is not one of ", op.schema());
  op.callBoxed(stack);
  auto handles = Napi::Array::New(info.Env());
  for (const auto& result : stack) {
    if (result.isTensor()) handles.Set(handles.Length(), hold(info.Env(), result.toTensor()));
    if (!result.isTensorList()) continue;
    for (const auto& tensor : result.toTensorVector()) handles.Set(handles.Length(), hold(info.Env(), tensor));
  }
  return handles;
}

void* bytesOf(Napi::TypedArray array) { return static_cast<char*>(array.ArrayBuffer().Data()) + array.ByteOffset(); }

// fromArray(values, shape, dtype) copies a typed array into a new CPU tensor.
Napi::Value fromArray(const Info& info) {
  auto values = info[0].As<Napi::TypedArray>();
  auto tensor = at::empty(toVector<int64_t>(info[1], toInt), at::dtype(static_cast<at::ScalarType>(toInt(info[2]))));
  TORCH_CHECK(tensor.nbytes() == values.ByteLength(), "the values do not fill the shape ", tensor.sizes());
  std::memcpy(tensor.data_ptr(), bytesOf(values), tensor.nbytes());
  return hold(info.Env(), tensor);
}

Napi::Value toFloats(const Info& info) {
  auto tensor = toTensor(info[0]).detach().to(at::kCPU).to(at::kFloat).contiguous();
  auto values = Napi::Float32Array::New(info.Env(), tensor.numel());
  std::memcpy(bytesOf(values), tensor.data_ptr(), tensor.nbytes());
  return values;
}

Napi::Value shape(const Info& info) {
  auto sizes = Napi::Array::New(info.Env());
  for (auto size : toTensor(info[0]).sizes()) sizes.Set(sizes.Length(), static_cast<double>(size));
  return sizes;
}

// Hands over the gradient that has gathered on a leaf, which then has none.
Napi::Value takeGrad(const Info& info) {
  auto grad = std::exchange(toTensor(info[0]).mutable_grad(), at::Tensor());
  TORCH_CHECK(grad.defined(), "a parameter has no gradient");
  return hold(info.Env(), grad);
}

Napi::Value deviceCount(const Info& info) {
  auto count = toText(info[0]) == "cuda" ? at::Context::hasCUDA() ? at::detail::getCUDAHooks().deviceCount() : 0
                                         : at::hasMPS();
  return Napi::Number::New(info.Env(), count);
}

void dieWithParent(const Info&) {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

void returnFreeMemory(const Info&) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

// Exports a function, turning C++ exceptions into JavaScript errors.
template <typename Function>
void define(Napi::Object exports, const char* name, Function function) {
  exports.Set(name, Napi::Function::New(exports.Env(), [function](const Info& info) {
    try {
      return function(info);
    } catch (const c10::Error& error) {
      throw Napi::Error::New(info.Env(), error.what_without_backtrace());
    } catch (const std::exception& error) {
      throw Napi::Error::New(info.Env(), error.what());
    }
  }));
}

Napi::Object init(Napi::Env, Napi::Object exports) {
  define(exports, "call", call);
  define(exports, "fromArray", fromArray);
  define(exports, "toFloats", toFloats);
  define(exports, "shape", shape);
  define(exports, "takeGrad", takeGrad);
  define(exports, "deviceCount", deviceCount);
  define(exports, "dieWithParent", dieWithParent);
  define(exports, "returnFreeMemory", returnFreeMemory);
  define(exports, "release", [](const Info& info) { tensors.erase(toInt(info[0])); });
  define(exports, "liveTensors", [](const Info& info) { return Napi::Number::New(info.Env(), tensors.size()); });
  define(exports, "requireGrad", [](const Info& info) { toTensor(info[0]).set_requires_grad(true); });
  define(exports, "backward", [](const Info& info) { toTensor(info[0]).backward(); });
  define(exports, "setGradMode", [](const Info& info) { c10::GradMode::set_enabled(info[0].ToBoolean()); });
  define(exports, "manualSeed", [](const Info& info) { at::manual_seed(toInt(info[0])); });
  define(exports, "setThreads", [](const Info& info) { at::set_num_threads(toInt(info[0])); });
  define(exports, "threads", [](const Info& info) { return Napi::Number::New(info.Env(), at::get_num_threads()); });
  return exports;
}

}  // namespace

NODE_API_MODULE(bridge, init)
