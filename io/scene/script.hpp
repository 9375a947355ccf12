// A scene's text with its parameters, from which each point of its sweep is read.
#pragma once

#include <list>

#include "io/pending_file.hpp"
#include "io/provenance.hpp"
#include "io/scene/design.hpp"
#include "io/scene/entry.hpp"
#include "undula/io/scene.hpp"

namespace undula::io {

/// An entry of [parameters], with the values that it takes.
struct NamedParameter {
  std::string name;
  bool is_swept = false;
  bool is_set = false;  ///< From outside the scene.
  /// Where it is defined, for messages.
  Entry definition;
  std::vector<std::string> texts = {};
  /// Empty for a range, whose values are read from `texts`.
  std::vector<Entry> values = {};
};

/// Everything in a scene but its parameters. `design` keeps what the steps say of gradients.
Scene parse_scene(const Entry& root, std::vector<Element> elements, DesignReader& design);

class Script {
 public:
  /// Messages name `path`.
  Script(const std::filesystem::path& path, Provenance provenance, std::vector<Element> elements);

  /// Its folder is absolute.
  const Provenance& provenance() const { return provenance_; }
  /// The files that the first point reads.
  const InputVersions& first_inputs() const { return first_inputs_; }
  const VariedAxes& varied_axes() const { return varied_axes_; }

  /// The first point, with the sweep. The scene keeps the script.
  static Scene read_first(const std::shared_ptr<Script>& script);
  /// Only what lies in the scene's text. The first parameter of a sweep changes most slowly.
  Scene read_point(Index point) const;
  /// The scene's TOML, with the parameters of one point in their places.
  Entry root_at(Index point) const;

 private:
  std::vector<Index> choices_at(Index point) const;
  std::vector<SweptParameter> sweep_for(const Entry& used_root) const;

  InputClaim claim_;
  Provenance provenance_;
  std::filesystem::path folder_;  ///< As the user has named it.
  std::vector<Element> elements_;
  Entry root_;
  std::vector<NamedParameter> parameters_;
  Index points_ = 1;
  InputVersions first_inputs_;
  /// A file that only gave numbers, such as the medium's, has no other claim left.
  std::list<InputClaim> input_claims_;
  VariedAxes varied_axes_;
};

/// For messages: " (at f = 40 mm, seed = 2)", or nothing if there is no sweep.
std::string point_text(const std::vector<SweptParameter>& sweep, Index point);

}  // namespace undula::io
