#include "cli/plot/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "cli/plot/page.hpp"
#include "io/files.hpp"
#include "io/names.hpp"
#include "io/pending_file.hpp"
#include "io/picture/subject.hpp"
#include "io/scene/script.hpp"
#include "io/sweep/survey.hpp"
#include "undula/error.hpp"

namespace undula::cli {
namespace {

constexpr std::size_t most_records_on_a_page = 12;

std::vector<RecordInfo> records_to_plot(const PlotArguments& arguments) {
  std::vector<RecordInfo> records = io::records_in(arguments.result);
  const std::string place = io::printable(arguments.result);
  if (records.empty())
    throw InputError(place + ": it has no records; `undula info` lists what it holds");
  if (!arguments.record) {
    if (records.size() <= most_records_on_a_page) return records;
    fmt::print(
        stderr,
        "note: the picture has the first {} of {} records; name any other to `undula plot`\n",
        most_records_on_a_page, records.size());
    records.resize(most_records_on_a_page);
    return records;
  }
  io::Names names;
  for (const RecordInfo& record : records) {
    // `undula info` lists a record as "/name".
    if (record.name == *arguments.record || "/" + record.name == *arguments.record) return {record};
    names.push_back(record.name);
  }
  throw InputError(place + ": " + io::unknown_name("record", *arguments.record, names));
}

/// An entry that is chosen among those of some records does not concern a record with only one.
io::picture::Choice choice_for(const RecordInfo& record, const std::vector<RecordInfo>& page,
                               io::picture::Choice choice) {
  for (const Axis axis : all_axes) {
    const auto has_several = [&](const RecordInfo& other) { return other.shape[axis] > 1; };
    if (!has_several(record) && std::ranges::any_of(page, has_several)) choice.at.erase(axis);
  }
  return choice;
}

io::picture::Picture picture_of_record(const std::string& result, const RecordInfo& record,
                                       const io::picture::Choice& choice) {
  const io::picture::Subject subject = io::picture::subject_in(result, record);
  try {
    return io::picture::picture_of(subject, choice);
  } catch (const InputError& error) {
    // The reader's own errors have their place already.
    const std::string place = subject.samples.source().name();
    if (std::string_view(error.what()).starts_with(place)) throw;
    throw InputError(place + ": " + error.what());
  }
}

/// A scene itself holds only the inputs of its first point.
std::list<io::InputClaim> claim_later_inputs(const Scene& scene) {
  io::InputVersions inputs;
  for (Index point = 1; point < point_count(scene); ++point) {
    const io::InputWatch watch(inputs);
    io::at_point(scene, point, [&] { scene.script->read_point(point); });
  }
  std::list<io::InputClaim> claims;
  for (const auto& input : inputs) claims.emplace_back(input.first);
  return claims;
}

}  // namespace

void plot(const PlotArguments& arguments) {
  const std::string output = io::printable(arguments.output);
  if (!io::lower_case(arguments.output).ends_with(".png")) {
    throw InputError(output + ": a picture is a PNG file, so its name must end in .png");
  }
  if (!arguments.choice.view.empty())
    io::find_name("view", arguments.choice.view, io::picture::view_names());
  const io::InputClaim result(arguments.result);
  io::PendingFile file(io::resolved(arguments.output));
  std::vector<io::picture::Picture> pictures;
  const std::vector<RecordInfo> records = records_to_plot(arguments);
  pictures.reserve(records.size());
  for (const RecordInfo& record : records) {
    pictures.push_back(
        picture_of_record(arguments.result, record, choice_for(record, records, arguments.choice)));
  }
  const std::string failure = page_of(pictures).save_png(file.path());
  if (!failure.empty()) throw RunError(output + ": cannot be written: " + failure);
  file.commit();
}

PlotArguments plot_beside(const std::string& result, const Scene& scene) {
  const std::filesystem::path picture = std::filesystem::path(result).replace_extension(".png");
  if (io::resolved(picture) == io::resolved(result)) {
    throw InputError(io::printable(result) +
                     ": --plot needs this name for the picture; end the result's in .h5");
  }
  std::error_code missing;
  const auto claims =
      exists(picture, missing) ? claim_later_inputs(scene) : std::list<io::InputClaim>{};
  const io::PendingFile trial(io::resolved(picture));
  return {.result = result, .output = picture.string()};
}

}  // namespace undula::cli
