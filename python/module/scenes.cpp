#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include <fstream>
#include <list>

#include "io/files.hpp"
#include "io/pending_file.hpp"
#include "io/scene/design_memory.hpp"
#include "io/scene/script.hpp"
#include "python/module/bindings.hpp"
#include "undula/io/scene.hpp"

namespace undula::python {
namespace {

namespace fs = std::filesystem;

nb::dict optimization_of(const Scene& scene) {
  const Optimization& optimization = scene.optimization;
  nb::dict bounds;
  for (const auto& [name, range] : optimization.bounds) {
    bounds[nb::cast(name)] = nb::make_tuple(range.lowest, range.highest);
  }
  nb::dict keys;
  keys["method"] = static_cast<int>(optimization.method);
  keys["iterations"] = optimization.iterations;
  keys["tolerance"] = optimization.tolerance;
  keys["learning_rate"] = optimization.learning_rate;
  keys["bounds"] = bounds;
  return keys;
}

nb::dict sweep_of(const Scene& scene) {
  nb::dict sweep;
  for (const SweptParameter& parameter : scene.sweep) {
    sweep[nb::cast(parameter.name)] =
        parameter.values.empty() ? nb::cast(parameter.texts) : nb::cast(parameter.values);
  }
  return sweep;
}

nb::dict checked_scene(const Scene& scene, const nb::dict& given) {
  const Options options = options_from(given);
  const Report report = without_gil([&] { return check_scene(scene, options); });
  const auto design = without_gil([&] { return io::design_memory_of(scene, options); });
  nb::dict result = to_python(report);
  if (!design) return result;
  result["gradient_memory"] = design->gradient;
  result["optimization_memory"] = design->optimization;
  result["_text"] = to_string(report) + io::design_text(*design);
  return result;
}

/// From what the method `provenance` gives. Messages name `path`, which is not read.
Scene reread_scene(const fs::path& path, const std::string& text, const fs::path& folder,
                   const Overrides& overrides) {
  const io::Provenance provenance{text, folder, overrides};
  return io::Script::read_first(std::make_shared<io::Script>(path, provenance, catalogue()));
}

/// False for a file that is an input of something alive, or is read-only.
bool is_replaceable(const fs::path& path) {
  try {
    const io::PendingFile trial(path);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

void write_text(const fs::path& path, const std::string& text) {
  io::PendingFile pending(path);
  std::ofstream file(pending.path(), std::ios::binary);
  file << text;
  file.close();
  if (!file) throw RunError(io::printable(path.string()) + ": cannot be written");
  pending.commit();
}

/// Has `write` replace the pending file, which then gets the permissions of its target.
template <class Write>
void fill(const io::PendingFile& pending, const fs::path& target, const Write& write) {
  write(pending.path());
  std::error_code error;
  const fs::file_status earlier = fs::status(target, error);
  if (!error) fs::permissions(pending.path(), earlier.permissions(), error);
}

/// Every file is whole and on the disk before any replaces an earlier one.
void write_scene(const fs::path& name, const std::string& text, const fs::path& maps_path,
                 const Arrays& maps, const std::map<fs::path, Field>& fields) {
  const fs::path path = io::resolved(name);
  io::PendingFile scene(path, io::Content::scene);
  fill(scene, path, [&](const fs::path& draft) { write_text(draft, text); });
  std::list<io::PendingFile> sides;
  bool replaces_side = false;
  const auto add_side = [&](const fs::path& side_name, const auto& write) {
    const fs::path target = io::resolved(side_name);
    fill(sides.emplace_back(target), target, write);
    replaces_side = replaces_side || fs::exists(target);
  };
  if (!maps.empty()) {
    add_side(maps_path, [&](const fs::path& draft) { io::write_datasets(draft, maps); });
  }
  for (const auto& entry : fields) {
    add_side(entry.first,
             [&](const fs::path& draft) { write_field(draft, "field", entry.second, "field"); });
  }
  // A kill between the renames must not leave the earlier scene with the new arrays.
  if (std::error_code error; replaces_side && !fs::remove(path, error) && error) {
    throw RunError(io::printable(path.string()) + ": cannot be written: " + error.message());
  }
  for (io::PendingFile& side : sides) side.commit();
  scene.commit();
}

void bind_scene_files(nb::module_& module) {
  const nb::call_guard<ReleasedGil> released;
  module.def(
      "read_scene",
      [](const fs::path& path, const Overrides& overrides) { return read_scene(path, overrides); },
      released);
  module.def("reread_scene", reread_scene, released);
  module.def("is_replaceable", is_replaceable, released);
  module.def("write_scene",
             [](const fs::path& path, const std::string& text, const fs::path& maps_path,
                const nb::dict& maps, const std::map<fs::path, Field>& fields) {
               without_gil([&, arrays = arrays_from(maps)] {
                 write_scene(path, text, maps_path, arrays, fields);
               });
             });
}

}  // namespace

void bind_scenes(nb::module_& module) {
  nb::class_<Scene>(module, "Scene")
      .def("steps", [](const Scene& scene) { return scene.system.elements(); })
      .def("loss", [](const Scene& scene) { return scene.loss.elements(); })
      .def("setting",
           [](const Scene& scene) {
             const Setting& setting = scene.setting;
             return nb::make_tuple(to_python(setting.grid), to_python(setting.spectrum),
                                   static_cast<int>(setting.precision),
                                   static_cast<int>(setting.sampling), setting.accuracy,
                                   setting.grid_limit, setting.paraxial);
           })
      .def("text", [](const Scene& scene) { return scene.text; })
      .def("provenance",
           [](const Scene& scene) {
             const io::Provenance& provenance = scene.script->provenance();
             const nb::bytes folder(provenance.folder.c_str());
             return nb::make_tuple(provenance.text, folder, provenance.overrides);
           })
      .def("optimization", optimization_of)
      .def("sweep", sweep_of)
      .def("check", checked_scene)
      .def("run",
           [](const Scene& scene, const nb::dict& given) {
             const Options options = options_from(given);
             const Results results = without_gil([&] { return run_scene(scene, options); });
             return nb::make_tuple(to_python(results.records), to_python(results.report));
           })
      .def("run_to", [](const Scene& scene, const fs::path& path, const nb::dict& given, bool gzip,
                        bool resume) {
        const Options options = options_from(given);
        const FileOptions file{gzip ? Compression::gzip : Compression::none, resume};
        return to_python(without_gil([&] { return run_scene(scene, path, options, file); }));
      });
  bind_scene_files(module);
}

}  // namespace undula::python
