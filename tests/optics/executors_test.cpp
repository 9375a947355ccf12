// Every element, fused and streamed, against the plain reference executor.
#include <set>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "support/reference.hpp"
#include "support/specimens.hpp"
#include "undula/optics/catalogue.hpp"

namespace undula::executors_test {

TEST_CASE("The CPU agrees with the reference executor") {
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  const double tolerance = precision == Precision::float32 ? 3e-6 : 1e-11;
  const auto quiet = [](const std::string&) {};
  // No table budget also cuts the sums into tiles.
  const std::array variants{
      Options{.threads = 3, .on_warning = quiet},
      Options{.threads = 1, .measure_power = true, .table_budget = 0, .on_warning = quiet}};
  for (const testing::Specimen& specimen : testing::specimens(precision)) {
    const Records expected =
        testing::reference(specimen.system, specimen.input, specimen.options());
    const auto* field = std::get_if<Field>(&specimen.input);
    for (const Options& options : variants) {
      INFO(specimen.name << ", table budget " << options.table_budget);
      Plan plan = specimen.system.plan(specimen.input, specimen.options(options));
      for (int run = 0; run < 2; ++run) {
        const Field result = plan(field == nullptr ? Field() : *field);
        for (const auto& [name, truth] : expected) {
          INFO("record " << name << ", run " << run);
          const Field& got = name.empty() ? result : plan.records().at(name);
          CHECK(testing::relative_error(got.samples(), truth.samples()) < tolerance);
        }
      }
    }
  }
}

TEST_CASE("The specimens use every element") {
  std::set<std::string_view> used;
  for (const testing::Specimen& specimen : testing::specimens(Precision::float32)) {
    for (Element element : specimen.system.elements()) used.insert(element.describe().type);
  }
  for (Element& element : catalogue()) {
    INFO(element.describe().type);
    CHECK(used.contains(element.describe().type));
  }
}

}  // namespace undula::executors_test
