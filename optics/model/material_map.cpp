// A material in the place of a map of indices.
#include "undula/engine/material.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

class UniformMaterial final : public Source {
 public:
  explicit UniformMaterial(Material material) : material_(std::move(material)) {}

  Shape shape() const override { return {}; }
  SampleType type() const override { return SampleType::complex128; }
  std::string name() const override { return material_.name(); }
  void read(const Position&, const Array&) const override {
    throw InputError(name() + " is a material, and a number or a map is needed here");
  }

  const Material& material() const { return material_; }

 private:
  Material material_;
};

}  // namespace

Material::operator Map() const {
  if (!given()) return {};
  if (!is_constant()) return Map(std::make_shared<const UniformMaterial>(*this));
  const Complex constant = index(1);
  return constant.imag() == 0 ? Map(constant.real()) : Map(constant);
}

const Material* material_of(const Map& map) {
  const auto* uniform = map.given() ? dynamic_cast<const UniformMaterial*>(&map.source()) : nullptr;
  return uniform != nullptr ? &uniform->material() : nullptr;
}

}  // namespace undula
