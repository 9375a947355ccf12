#pragma once

#include <exception>
#include <utility>

namespace undula::engine {

/// Gives a variable another value until the end of a scope. An exception leaves that value in
/// place, so that its message can tell where the lowering stood.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, std::type_identity_t<T> value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() {
    if (std::uncaught_exceptions() == exceptions_) variable_ = std::move(before_);
  }

 private:
  T& variable_;
  T before_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace undula::engine
