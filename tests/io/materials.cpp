// The built-in materials against published values, and the readers of users' own.
#include "undula/io/materials.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/folder.hpp"
#include "io/text_file.hpp"
#include "optics/model/materials/built_in.hpp"
#include "support/catch.hpp"
#include "undula/engine/system.hpp"
#include "undula/error.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/sources.hpp"
#include "undula/units.hpp"

namespace undula::materials_test {
namespace {

using namespace literals;
using testing::Folder;

double n_of(const Material& material, double wavelength) {
  return material.index(wavelength).real();
}
double n_of(const char* name, double wavelength) { return n_of(Material::named(name), wavelength); }
double n_d(const Material& glass) { return n_of(glass, 587.5618_nm); }
double dispersion(const Material& glass) {
  return n_of(glass, 486.1327_nm) - n_of(glass, 656.2725_nm);
}
double abbe(const Material& glass) { return (n_d(glass) - 1) / dispersion(glass); }

TEST_CASE("Glasses have the index and the Abbe number that their makers print", "[materials]") {
  const auto [name, index, number] = GENERATE(table<std::string, double, double>({
      {"N-SK16", 1.62041, 60.32},  {"N-SF6", 1.80518, 25.36},   {"N-FK51A", 1.48656, 84.47},
      {"BK7", 1.51680, 64.17},     {"SK16", 1.62041, 60.33},    {"LAFN21", 1.78831, 47.47},
      {"SF53", 1.72830, 28.69},    {"FK54", 1.43700, 90.70},    {"SF8", 1.68893, 31.18},
      {"S-BSL7", 1.51633, 64.14},  {"S-FPL53", 1.43875, 94.93}, {"S-NPH3", 1.95906, 17.47},
      {"S-LAL21", 1.70300, 52.38}, {"BSM16", 1.62041, 60.29},   {"FCD1", 1.49700, 81.61},
      {"TAFD55", 2.00100, 29.13},  {"FCD600", 1.59410, 60.47},  {"FDS9", 1.84666, 23.83},
      {"HOYA:F2", 1.62004, 36.30}, {"H-K9L", 1.51680, 64.20},   {"H-FK55", 1.55020, 75.23},
  }));
  INFO(name);
  CHECK_THAT(n_d(Material::named(name)), WithinAbs(index, 1e-5));
  CHECK_THAT(abbe(Material::named(name)), WithinAbs(number, 0.06));
}

TEST_CASE("Crystals, plastics and liquids have their handbook indices", "[materials]") {
  const auto [name, wavelength, index, tolerance] =
      GENERATE(table<const char*, double, double, double>({
          {"CALCITE", 589.3_nm, 1.6584, 2e-4},
          {"CALCITE-E", 589.3_nm, 1.4864, 3e-4},
          {"quartz_o", 589.3_nm, 1.5443, 2e-4},
          {"quartz_e", 589.3_nm, 1.5534, 2e-4},
          {"SAPPHIRE", 589.3_nm, 1.7681, 2e-4},
          {"sapphire_e", 589.3_nm, 1.7600, 2e-4},
          {"MGF2", 589.3_nm, 1.3777, 2e-4},
          {"MGF2-E", 589.3_nm, 1.3895, 2e-4},
          {"GERMANIUM", 10_um, 4.004, 1e-3},
          {"ZNSE", 10.6_um, 2.4028, 2e-4},
          {"SILICON", 5_um, 3.422, 1e-3},
          {"KTP_z", 1064_nm, 1.8297, 2e-4},
          {"ACRYLIC", 587.6_nm, 1.4918, 1e-3},
          {"POLYCARB", 587.6_nm, 1.5855, 1e-3},
          {"POLYSTYR", 587.6_nm, 1.5905, 2e-3},
          {"ethanol", 589.3_nm, 1.361, 1e-3},
          {"SEAWATER", 589.3_nm, 1.3394, 1e-4},
          {"F_SILICA", 1064_nm, 1.44963, 1e-5},
      }));
  INFO(name);
  CHECK_THAT(n_of(name, wavelength), WithinAbs(index, tolerance));
}

TEST_CASE("Metals reflect as mirrors of them do", "[materials]") {
  const auto [name, wavelength, expected] = GENERATE(table<const char*, double, double>({
      {"aluminium", 550_nm, 0.915},
      {"Al", 825_nm, 0.865},
      {"silver", 550_nm, 0.98},
      {"gold", 450_nm, 0.40},
      {"gold", 800_nm, 0.98},
      {"gold_infrared", 10.6_um, 0.99},
      {"copper", 1_um, 0.97},
      {"chromium", 550_nm, 0.55},
  }));
  INFO(name);
  const Complex index = Material::named(name).index(wavelength);
  CHECK(index.imag() > 0);
  CHECK_THAT(std::norm((index - 1.0) / (index + 1.0)), WithinAbs(expected, 0.01));
}

TEST_CASE("Every name gives an index throughout its range, and no glass absorbs", "[materials]") {
  for (const engine::MaterialRow& row : engine::material_rows()) {
    const Material material = Material::named(fmt::format("{}:{}", row.catalogue, row.name));
    INFO(material.name());
    REQUIRE(Material::named(material.name()).name() == material.name());
    double before = std::numeric_limits<double>::infinity();
    for (int step = 0; step <= 20; ++step) {
      const Complex index =
          material.index(std::lerp(material.shortest(), material.longest(), step / 20.0));
      REQUIRE(index.imag() >= 0);
      if (row.catalogue == "MISC") continue;
      REQUIRE(index.imag() == 0);
      REQUIRE(index.real() < std::exchange(before, index.real()));
    }
  }
}

TEST_CASE("A name is found in any case, and in the preferred catalogue", "[materials]") {
  const auto found = [](const char* name, const std::vector<std::string>& catalogues = {}) {
    const std::optional<Material> material = Material::find(name, catalogues);
    return material ? material->name() : "nothing";
  };
  CHECK(found("n-bk7") == "N-BK7");
  CHECK(found("NBK 7") == "N-BK7");
  CHECK(found("S-BSL 7") == "S-BSL7");
  CHECK(found("Fused Silica") == "fused_silica");
  CHECK(found("F2") == "F2");
  CHECK(found("F2", {"SUMITA", "HOYA", "SCHOTT"}) == "HOYA:F2");
  CHECK(found("F2", {"CDGM_202409"}) == "CDGM:F2");
  CHECK(found("hoya:f2", {"SCHOTT"}) == "HOYA:F2");
  CHECK(found("N-BK7", {"HOYA"}) == "N-BK7");
  CHECK(found("BAF2", {"INFRARED", "CDGM"}) == "barium_fluoride");
  CHECK(found("BAF2", {"CDGM", "INFRARED"}) == "CDGM:BAF2");
  for (const char* name : {"HOYA:N-BK7", "ACME:F2", "", ":", "-", "MIRROR"}) {
    CHECK(found(name) == "nothing");
  }
  CHECK_THROWS_WITH(Material::named("saphire"), ContainsSubstring("nearest is \"sapphire\""));
  CHECK_THROWS_WITH(Material::named("HOYA:FCD1OO"), ContainsSubstring("\"HOYA:FCD1"));
}

TEST_CASE("A model glass has its three numbers, and is near the real glass", "[materials]") {
  const Material model = Material::model_glass(1.62004, 36.37, 0.0002);
  CHECK_THAT(n_d(model), WithinAbs(1.62004, 1e-14));
  CHECK_THAT(abbe(model), WithinRel(36.37, 1e-12));
  CHECK_THAT((n_of(model, 435.8343_nm) - n_of(model, 486.1327_nm)) / dispersion(model),
             WithinAbs(0.6438 - 0.001682 * 36.37 + 0.0002, 1e-12));
  for (const double wavelength : {450_nm, 550_nm, 700_nm, 1_um}) {
    CHECK_THAT(n_of(model, wavelength), WithinAbs(n_of("F2", wavelength), 5e-5));
  }
  CHECK(Material::model_glass(4, 0).index(10_um) == 4.0);
  CHECK_THROWS_AS(model.index(10_um), InputError);
  CHECK_THROWS_AS(Material::model_glass(1.5, -1), InputError);
  CHECK_THROWS_AS(Material::model_glass(1.5, 60, std::nan("")), InputError);
}

std::string utf16(std::string_view latin1, bool is_big_endian) {
  std::string bytes = is_big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char letter : latin1) {
    bytes += is_big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  }
  return bytes;
}

TEST_CASE("A text file comes as UTF-8 with line feeds", "[materials]") {
  const Folder folder;
  const auto read = [&](const std::string& bytes) {
    return io::read_text_file(folder.write("a.txt", bytes), 100);
  };
  const std::string latin1 = "1 \xb5m\r\n2\r\r\n";
  const std::string text = "1 µm\n2\n\n";
  for (const std::string& bytes :
       {latin1, utf16(latin1, false), utf16(latin1, true), text, "\xef\xbb\xbf" + text}) {
    CHECK(read(bytes) == text);
  }
  CHECK(read("").empty());
  CHECK_THROWS_WITH(read(utf16("ab", false) + "c"), ContainsSubstring("a.txt: it is neither"));
  CHECK_THROWS_WITH(read(utf16("ab", false).substr(2)), ContainsSubstring("byte-order mark"));
  CHECK_THROWS_WITH(read(std::string(101, 'a')), ContainsSubstring("limit of 100"));
  CHECK_THROWS_WITH(io::read_text_file(folder / "none"), ContainsSubstring("none: No such file"));
}

TEST_CASE("A glass catalogue may use each of Zemax's formulas", "[materials]") {
  const double w = 0.8;
  const double s = w * w;
  const auto series = [&](std::initializer_list<int> powers) {
    double sum = 2;
    double factor = 0;
    for (const int power : powers) sum += (factor += 0.001) * std::pow(w, power);
    return std::sqrt(sum);
  };
  const auto pole = [&](double b, double c) { return b * s / (s - c); };
  const double three = 1 + pole(1, 0.01) + pole(0.2, 0.03) + pole(0.9, 100);
  const double l = 1 / (s - 0.028);
  const std::string rising = "2 0.001 0.002 0.003 0.004 0.005 \r\n0.006 0.007 0.008 0";
  const std::string poles = "1 0.01 0.2 0.03 0.9 100 0.1 0.05 0.3 200";
  const std::vector<std::pair<std::string, double>> formulas{
      {rising, series({2, -2, -4, -6, -8})},
      {poles, std::sqrt(three)},
      {rising, 2 + 0.001 * l + 0.002 * l * l + 0.003 * s + 0.004 * s * s + 0.005 * s * s * s},
      {"0.5 1.1 0.1 2 9", std::sqrt(1.5 + pole(1.1, 0.01) + 2 / (s - 81))},
      {"1.5 0.01 0.002", 1.5 + 0.01 / w + 0.002 / std::pow(w, 3.5)},
      {poles, std::sqrt(three + pole(0.1, 0.05))},
      {"2.7 0.02 0.018 0.013", std::sqrt(2.7 + 0.02 / (s - 0.018) - 0.013 * s)},
      {"1.7 0.9 0.018 0.013", std::sqrt(1.7 + pole(0.9, 0.018) - 0.013 * s)},
      {"1.3 1.1 0.01 0.9 100", std::sqrt(1.3 + pole(1.1, 0.01) + pole(0.9, 100))},
      {rising, series({2, -2, -4, -6, -8, -10, -12})},
      {poles, std::sqrt(three + pole(0.1, 0.05) + pole(0.3, 200))},
      {rising, series({2, -2, -4, -6, -8, 4, 6})},
      {rising, series({2, 4, -2, -4, -6, -8, -10, -12})},
  };
  std::string text = "CC Made at 20 \xb0 C\r\n";
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    text += fmt::format("NM G{0} {0} 0 0 0\r\nGC\r\nCD {1}\r\nLD 0,4 1,0E+000\r\nIT 0.4 1 25\r\n",
                        i + 1, formulas[i].first);
  }
  const Folder folder;
  const auto path = folder.write("my.agf", GENERATE(true, false) ? utf16(text, false) : text);
  const std::map<std::string, Material> glasses = read_glass_catalogue(path);
  REQUIRE(glasses.size() == formulas.size());
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    const Material& glass = glasses.at(fmt::format("G{}", i + 1));
    INFO(glass.name());
    CHECK_THAT(n_of(glass, 0.8_um), WithinRel(formulas[i].second, 1e-13));
    CHECK_NOTHROW(glass.index(1_um));
  }
  CHECK_THROWS_WITH(read_glass(path, "g2").index(2_um),
                    ContainsSubstring("G2 of my.agf is valid from 400 nm"));
  CHECK_THROWS_WITH(read_glass(path, "G133"), ContainsSubstring("the nearest is \"G13\""));
}

TEST_CASE("A bad glass catalogue is refused with its line", "[materials]") {
  const auto [text, words] = GENERATE(table<std::string, std::string>({
      {"", "my.agf: it has no NM line"},
      {"CC\nNM A\n", "my.agf:2: NM needs"},
      {"CD 1\n", "my.agf:1: CD comes before"},
      {"NM A 14\nCD 1\n", "my.agf:1: there is no formula 14"},
      {"NM A 5\nNM B 5\nCD 1 0 0\n", "my.agf:1: \"A\" has no CD"},
      {"NM A 5\n\nCD 1.5 0\n", "my.agf:3: formula 5 needs 3 numbers, but has 2"},
      {"NM A 5\nCD 1.5 nan 0\n", "my.agf:2: \"nan\" is not a finite number"},
      {"NM A 5\nCD 1.5 0 0\nCD 1.6 0 0\n", "my.agf:3: this is a glass's second CD"},
      {"NM A 5\nCD 1.5 0 0\nLD 2 1\n", "my.agf:3: a material's range"},
  }));
  const Folder folder;
  CHECK_THROWS_WITH(read_glass(folder.write("my.agf", text), "A"), ContainsSubstring(words));
}

std::string formula_entry(int number, std::string_view coefficients) {
  return fmt::format("  - type: formula {} \n    wavelength_range: 0.4 2\n    coefficients: {}\n",
                     number, coefficients);
}

std::string table_entry(std::string_view columns, std::initializer_list<const char*> rows) {
  std::string text = fmt::format("  - type: tabulated {}\n    data: |\n", columns);
  for (const char* row : rows) text += fmt::format("        {}\n", row);
  return text;
}

Material page_of(const std::string& data, bool with_absorption = true) {
  return read_index_file(Folder().write("my.yml", "DATA:\n" + data), with_absorption);
}

TEST_CASE("A file of refractiveindex.info may use each of its formulas", "[materials]") {
  const double w = 0.8;
  const double s = w * w;
  const auto check = [](int number, const char* coefficients, double expected) {
    INFO(number);
    CHECK_THAT(n_of(page_of(formula_entry(number, coefficients)), 0.8_um),
               WithinRel(expected, 1e-13));
  };
  check(1, "0.1 1.1 0.2 0.9 10", std::sqrt(1.1 + 1.1 * s / (s - 0.04) + 0.9 * s / (s - 100)));
  check(2, "0.1 1.1 0.2", std::sqrt(1.1 + 1.1 * s / (s - 0.2)));
  check(3, "2 0.1 2 0.3 -4", std::sqrt(2 + 0.1 * s + 0.3 / (s * s)));
  check(4, "2 0.1 1 0.2 2 0.3 0 9 1 0.4 3",
        std::sqrt(2 + 0.1 * w / (s - 0.04) + 0.3 / (s - 9) + 0.4 * s * w));
  check(5, "1.5 0.01 -2", 1.5 + 0.01 / s);
  check(6, "1e-4 0.05 238", 1.0001 + 0.05 / (238 - 1 / s));
  check(7, "3 0.1 0.2 0.3", 3 + 0.1 / (s - 0.028) + 0.2 / std::pow(s - 0.028, 2) + 0.3 * s);
  const double lorentz = 0.4 + 0.1 * s / (s - 0.07) - 0.01 * s;
  check(8, "0.4 0.1 0.07 -0.01", std::sqrt((1 + 2 * lorentz) / (1 - lorentz)));
  check(9, "2.5 0.02 0.03 0.1 1.5 0.9",
        std::sqrt(2.5 + 0.02 / (s - 0.03) + 0.1 * (w - 1.5) / (std::pow(w - 1.5, 2) + 0.9)));
  // The term that is left out would be 0/0 here.
  CHECK_THAT(n_of(page_of(formula_entry(4, "4 0 0 0 0")), 1_um), WithinAbs(2, 1e-15));
}

TEST_CASE("A file of refractiveindex.info gives n and k, relative to air", "[materials]") {
  const auto is_near = [](Complex a, Complex b) { return std::abs(a - b) < 1e-12; };
  const std::string both = table_entry("nk", {"0.7 2 4", "", "0.5 1 2"});
  CHECK(is_near(page_of(both).index(0.55_um), {1.25, 2.5}));
  CHECK(is_near(page_of(both, false).index(0.55_um), 1.25));
  const std::string k = table_entry("k", {"0.6 0.1", "1 0.3"});
  CHECK(is_near(page_of(k + table_entry("n", {"0.5 1", "0.9 2"})).index(0.8_um), {1.75, 0.2}));
  const std::string n = formula_entry(5, "1.5");
  CHECK_THROWS_WITH(page_of(n + k).index(0.5_um), ContainsSubstring("valid from 600 nm to 1 "));
  CHECK(page_of(n + k, false).index(0.5_um) == 1.5);
  const std::string absolute =
      GENERATE("SPECS:\n  n_is_absolute: true\n", "CONDITIONS:\n  n_absolute: true\n");
  CHECK_THAT(n_of(page_of(n + absolute), 633_nm), WithinAbs(1.5 / 1.000272, 2e-6));
  CHECK_THAT(
      n_of(page_of(formula_entry(5, "0 1 1") + "SPECS:\n  wavelength_vacuum: true\n"), 633_nm),
      WithinAbs(0.633 * 1.000272, 1e-6));
}

TEST_CASE("A bad file of refractiveindex.info is refused with its line", "[materials]") {
  const auto check = [](const std::string& data, const char* words) {
    CHECK_THROWS_WITH(page_of(data), ContainsSubstring(words));
  };
  check("", "my.yml: it has no list DATA");
  check("  - type: [\n", "bad YAML");
  check("  - 5\n", "my.yml:2: this entry of DATA needs \"type\"");
  check("  - type: formula 2\n    coefficients: 1\n", "my.yml:2: this entry of DATA needs");
  check(formula_entry(10, "1"), "my.yml:2: unknown type \"formula 10\"");
  check(formula_entry(1, "0 x"), "my.yml:4: \"x\" is not a finite number");
  check(formula_entry(8, "1 2 3 4 5"), "my.yml:4: formula 8 has 4 coefficients");
  check(formula_entry(5, "1") + formula_entry(5, "2"), "my.yml:5: an earlier entry");
  check(table_entry("nk", {"0.5 1 2", "0.6 1"}), "my.yml:5: a row of \"tabulated nk\" has 3");
  check(table_entry("n", {"0.5 1"}), "my.yml:3: a table needs two");
  check(table_entry("k", {"0.5 1", "0.6 1"}), "DATA does not give n");
  check(formula_entry(5, "1") + table_entry("k", {"3 1", "4 1"}), "no wavelengths in common");
  check(std::string(2'000'000, ' '), "past the limit");
}

TEST_CASE("A material stands for the map of a sample's index") {
  const Material glass = Material::named("N-SF11");
  const Setting setting{{.size = {3, 2}, .pitch = 4e-6}, {450e-9, 650e-9}, Precision::float64};
  const Field behind = System{PlaneWave{}, ThinSample{.index = glass, .thickness = 2e-6}}(setting);
  for (Index entry = 0; entry < 2; ++entry) {
    const double wavelength = setting.spectrum.wavelengths[entry];
    const Complex cycles = (glass.index(wavelength) - 1.0) * 2e-6 / wavelength;
    const Complex expected = std::exp(Complex(0, 2 * std::numbers::pi) * cycles);
    CHECK(std::abs(behind.at({.wavelength = entry}) - expected) < 1e-9);
  }
}

}  // namespace
}  // namespace undula::materials_test
