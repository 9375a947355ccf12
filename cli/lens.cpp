#include "cli/lens.hpp"

#include <fmt/core.h>

#include "cli/json.hpp"
#include "cli/plot/layout.hpp"
#include "cli/terminal.hpp"
#include "io/pending_file.hpp"
#include "io/quantity.hpp"
#include "io/scene/values.hpp"

namespace undula::cli {
namespace {

GlassSources sources_of(const LensArguments& arguments) {
  GlassSources sources{.catalogues = {arguments.catalogues.begin(), arguments.catalogues.end()}};
  for (const std::string_view setting : arguments.glasses) {
    const std::size_t sign = setting.find('=');
    if (sign == std::string_view::npos) {
      throw InputError("--glass takes NAME=MATERIAL, not " + io::in_quotes(setting));
    }
    const std::string name(io::trimmed(setting.substr(0, sign)));
    const std::string value(io::trimmed(setting.substr(sign + 1)));
    sources.glasses[name] = io::read_material(io::Entry::parse_value(value, "--glass " + name));
  }
  return sources;
}

/// In groups too.
std::optional<RealLens> first_lens_in(const System& steps) {
  for (Element step : steps.elements()) {
    if (const auto* lens = step.as<RealLens>()) return *lens;
    for (const Parameter& parameter : step.describe().parameters) {
      const auto* group = std::get_if<System*>(&parameter.slot);
      if (group == nullptr) continue;
      if (std::optional<RealLens> lens = first_lens_in(**group)) return lens;
    }
  }
  return std::nullopt;
}

/// The scene's first lens at its first wavelength, in collimated light that fills it.
LensDesign design_in_scene(const LensArguments& arguments) {
  const std::string place = io::printable(arguments.file);
  if (!arguments.glasses.empty() || !arguments.catalogues.empty()) {
    throw InputError(place + ": a scene gives its own glasses and catalogues");
  }
  const Scene scene = read_scene(arguments.file);
  const std::optional<RealLens> lens = first_lens_in(scene.system);
  if (!lens) throw InputError(place + ": the scene has no real_lens");
  const Spectrum& spectrum = scene.setting.spectrum;
  if (spectrum.wavelengths.empty()) throw InputError(place + ": the scene states no wavelength");
  return {.lens = *lens,
          .object_medium = spectrum.index.empty() ? 1 : spectrum.index.front(),
          .wavelengths = spectrum.wavelengths,
          .primary_wavelength = spectrum.wavelengths.front()};
}

LensDesign design_of(const LensArguments& arguments) {
  const std::string name = io::lower_case(arguments.file);
  if (name.ends_with(".toml") || name.ends_with(".h5")) return design_in_scene(arguments);
  return read_zemax(arguments.file, sources_of(arguments));
}

std::string millimetres(double length) {
  return std::isfinite(length) ? fmt::format("{:.7g} mm", length * 1e3 + 0.0) : "infinite";
}

std::string pupil_text(const optics::Pupil& pupil, std::string_view origin) {
  if (!std::isfinite(pupil.position)) return "at infinity";
  const std::string size =
      std::isfinite(pupil.diameter) ? millimetres(pupil.diameter) + " wide" : "unbounded";
  return fmt::format("{}, at {} from {}", size, millimetres(pupil.position), origin);
}

std::string summary_of(const LensDesign& design, const optics::FirstOrder& data) {
  std::string text = design.name.empty() ? "" : io::printable(design.name) + "\n";
  const auto add = [&](std::string_view name, const std::string& value) {
    text += fmt::format("{:19}{}\n", name, value);
  };
  const auto ratio = [](double value) {
    return value > 0 && std::isfinite(value) ? fmt::format("{:.7g}", value) : "none";
  };
  add("wavelength", fmt::format("{:.7g} nm", design.primary_wavelength * 1e9));
  add("focal length", millimetres(data.focal_length));
  add("back focal length", millimetres(data.back_focal_length));
  add("object distance", millimetres(design.conjugates.object_distance));
  add("stop", fmt::format("surface {}", data.stop + 1));
  add("entrance pupil", pupil_text(data.entrance_pupil, "surface 1"));
  add("exit pupil", pupil_text(data.exit_pupil, "the image surface"));
  add("f-number", ratio(data.f_number));
  add("working f-number", ratio(data.working_f_number));
  for (const std::string& note : design.notes) text += "note: " + note + "\n";
  return text;
}

void draw(const LensArguments& arguments, const LensDesign& design) {
  const std::string output = io::printable(arguments.output);
  const std::string ending = io::lower_case(std::filesystem::path(output).extension().string());
  if (ending != ".png" && ending != ".svg" && ending != ".pdf") {
    throw InputError(output + ": the layout's name must end in .png, .svg or .pdf");
  }
  io::PendingFile file(io::resolved(arguments.output));
  const std::string name = std::filesystem::path(arguments.file).filename().string();
  Canvas canvas = layout_of(design, io::printable(design.name.empty() ? name : design.name));
  const std::string failure = ending == ".png"   ? canvas.save_png(file.path())
                              : ending == ".svg" ? canvas.save_svg(file.path())
                                                 : canvas.save_pdf(file.path());
  if (!failure.empty()) throw RunError(output + ": cannot be written: " + failure);
  file.commit();
}

}  // namespace

void lens(const LensArguments& arguments) {
  const io::InputClaim input(arguments.file);
  const LensDesign design = design_of(arguments);
  optics::FirstOrder data;
  try {
    data = first_order(design.prescription(), design.conjugates);
    if (!arguments.output.empty() && !std::isfinite(data.marginal.height + data.marginal.slope)) {
      throw InputError("the beam has no edge to draw; give a surface a semi_diameter");
    }
  } catch (const InputError& error) {
    throw InputError(io::printable(arguments.file) + ": " + error.what());
  }
  if (!arguments.output.empty()) draw(arguments, design);
  print(arguments.json ? lens_json(design, data) : summary_of(design, data));
}

}  // namespace undula::cli
