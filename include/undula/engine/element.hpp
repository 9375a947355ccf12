#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <vector>

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"
#include "undula/engine/sampling.hpp"

namespace undula {
/// Never defined. Argument-dependent lookup finds it for the types of this namespace alone.
template <class T>
void declared_in_undula(const T& element);
}  // namespace undula

namespace undula_detail {
void declared_in_undula() = delete;
template <class T>
concept BuiltIn = requires(const T& element) { declared_in_undula(element); };
}  // namespace undula_detail

namespace undula {

/// An optical element: any copyable type that says what it does to light. With a member
/// `Description describe()` it also has a name, help and checked parameters.
template <class T>
concept Lowerable = requires(const T& element, const Light& light) {
  { element.lower(light) } -> std::same_as<Light>;
} && std::copyable<T>;  // Last, or it would recurse for a type that can be assigned an Element.

/// An element that does the same each time that it meets the same light, wherever along z. A long
/// `repeat` of such elements is planned once. The built-in ones are, and any other says so with
/// `static constexpr bool is_repeatable = true`.
template <class T>
concept Repeatable = undula_detail::BuiltIn<T> || requires { requires T::is_repeatable; };

namespace detail {

/// A type that has a `lower`, but not the one that an element needs.
template <class T>
concept HasWrongLower = requires(T& element, Light& light) { element.lower(light); } &&
                        !requires(const T& element, const Light& light) {
                          { element.lower(light) } -> std::same_as<Light>;
                        };

}  // namespace detail

/// Holds a copy of an element of any type.
class Element {
 public:
  template <class T>
    requires(!std::same_as<T, Element> && Lowerable<T>)
  Element(T element) : held_(std::make_unique<Model<T>>(std::move(element))) {}

  /// Only there to say why such a type is no element.
  template <class T>
    requires(!std::same_as<T, Element> && detail::HasWrongLower<T>)
  Element(const T&) {
    static_assert(!detail::HasWrongLower<T>,
                  "an element's lower must be const: Light lower(const Light& light) const");
  }

  Element(const Element& other) : held_(other.held_->copy()), labels_(other.labels_) {}
  Element(Element&&) noexcept = default;
  Element& operator=(Element other) noexcept {
    held_ = std::move(other.held_);
    labels_ = std::move(other.labels_);
    return *this;
  }
  ~Element() = default;

  /// The element's table. Its slots point into this object.
  Description describe() { return held_->describe(); }

  Role role() const { return held_->role(); }

  /// What it holds, or null if that is of another type.
  template <class T>
  const T* as() const {
    const auto* model = dynamic_cast<const Model<T>*>(held_.get());
    return model != nullptr ? &model->element : nullptr;
  }

  /// What is said of an element from outside.
  struct Labels {
    std::string origin;  ///< Where it was written, for messages: "scene.toml:12".
    std::string id;      ///< With `varied`, as the function `vary` sets them.
    std::vector<std::string> varied;
  };
  Labels& labels() { return labels_; }
  const Labels& labels() const { return labels_; }

  /// Checks the parameters and adds the element to the plan as one step.
  Light lower(const Light& light) const;

 private:
  struct Concept {
    virtual ~Concept() = default;
    virtual std::unique_ptr<Concept> copy() const = 0;
    virtual Description describe() = 0;
    virtual bool is_repeatable() const = 0;
    virtual Role role() const = 0;
    virtual Light lower(const Light& light) const = 0;
  };

  template <class T>
  struct Model final : Concept {
    explicit Model(T held) : element(std::move(held)) {}
    std::unique_ptr<Concept> copy() const override { return std::make_unique<Model>(element); }
    Description describe() override {
      if constexpr (requires { element.describe(); }) {
        return element.describe();
      } else {
        return {.type = "element"};
      }
    }
    bool is_repeatable() const override { return Repeatable<T>; }
    Role role() const override {
      if constexpr (requires {
                      { element.role() } -> std::same_as<Role>;
                    }) {
        return element.role();
      } else if constexpr (requires {
                             { T::role } -> std::same_as<const Role&>;
                           }) {
        return T::role;
      } else {
        return Role::opaque;
      }
    }
    Light lower(const Light& light) const override { return element.lower(light); }

    T element;
  };

  /// Lowers the element itself, on the light as it is given.
  Light lower_checked(const Description& description, const Light& light) const;
  Light lower_in_role(const Description& description, const Light& light) const;

  std::unique_ptr<Concept> held_;
  Labels labels_;
};

}  // namespace undula
