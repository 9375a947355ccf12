// The program's arguments and exit statuses.
#include <CLI/CLI.hpp>

#include <new>

#include "cli/commands.hpp"
#include "cli/help.hpp"
#include "cli/lens.hpp"
#include "cli/plot/plot.hpp"
#include "cli/ranks.hpp"
#include "cli/terminal.hpp"
#include "io/export/export.hpp"
#include "io/names.hpp"
#include "io/quantity.hpp"
#include "undula/error.hpp"

namespace undula::cli {
namespace {

enum ExitStatus { done = 0, failed = 1, bad_input = 2 };

void add_override(SceneArguments& arguments, const std::string& setting) {
  const std::size_t sign = setting.find('=');
  if (sign == std::string::npos) {
    throw InputError("--set takes NAME=VALUE, not " + io::in_quotes(setting));
  }
  const std::string_view text = setting;
  arguments.overrides[std::string(io::trimmed(text.substr(0, sign)))] =
      io::trimmed(text.substr(sign + 1));
}

std::shared_ptr<SceneArguments> add_scene_arguments(CLI::App& command) {
  auto arguments = std::make_shared<SceneArguments>();
  command.add_option("SCENE", arguments->scene, "A TOML scene, or a result to run again")
      ->required();
  const auto set = [arguments](const std::vector<std::string>& settings) {
    for (const std::string& setting : settings) add_override(*arguments, setting);
  };
  command
      .add_option_function<std::vector<std::string>>("--set", set,
                                                     "Set one of the scene's [parameters]")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--strict", arguments->strict, "Treat a warning as an error");
  command.add_option_function<std::string>(
      "--max-memory",
      [arguments](const std::string& size) { arguments->max_memory = io::parse_bytes(size); },
      "Refuse a job that needs more, such as 8GB; the default is what the machine has");
  return arguments;
}

/// Those of every command that computes.
std::shared_ptr<SceneArguments> add_job_arguments(CLI::App& command) {
  auto arguments = add_scene_arguments(command);
  command.add_option("-o,--output", arguments->output, "The result file")->required();
  command.add_option("--threads", arguments->threads,
                     "Threads to use; 0, the default, is all cores");
  const auto set_device = [arguments](const std::string& name) {
    arguments->device = static_cast<Device>(io::find_name("--device", name, {"cpu", "cuda"}));
  };
  command.add_option_function<std::string>("--device", set_device, "cpu, the default, or cuda");
  command.preparse_callback([](std::size_t) { join_ranks(); });
  return arguments;
}

void add_run(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("run", "Compute a scene's records into an HDF5 file");
  const auto arguments = add_job_arguments(command);
  command.add_flag("--resume", arguments->resume, "Go on from where an earlier run was stopped");
  command.add_flag("--verify", arguments->verify,
                   "Run again more finely, and measure each record's error");
  command.add_flag("--compress", arguments->compress, "Store the records with gzip");
  command.add_flag("--plot", arguments->plot, "Also draw the records, into OUT.png for OUT.h5");
  command.add_flag("--json", arguments->json, "Print a summary as JSON");
  command.callback([arguments] { run(*arguments); });
}

void add_gradient(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("gradient", "Compute a scene's loss and its gradients");
  command.callback([arguments = add_job_arguments(command)] { gradient(*arguments); });
}

void add_optimize(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("optimize", "Find the values that make a scene's loss least");
  const auto arguments = add_job_arguments(command);
  command.add_flag("--resume", arguments->resume, "Go on from the result file, if there is one");
  command.callback([arguments] { optimize(*arguments); });
}

void add_check(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("check", "Plan a scene, and print its grids and methods");
  const auto arguments = add_scene_arguments(command);
  command.add_flag("--json", arguments->json, "Print JSON");
  command.callback([arguments] { check(*arguments); });
}

void add_plot(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("plot", "Draw the records of a result into a PNG file");
  const auto arguments = std::make_shared<PlotArguments>();
  io::picture::Choice& choice = arguments->choice;
  command.add_option("RESULT", arguments->result, "A result file")->required();
  command.add_option("RECORD", arguments->record, "The record to draw; the default is all");
  command.add_option("-o,--output", arguments->output, "The picture")->required();
  command.add_option("--view", choice.view, io::joined(io::picture::view_names()));
  CLI::Option* log = command.add_flag("--log", choice.log, "Use a logarithmic scale");
  command
      .add_option("--decades", choice.decades,
                  "How far that reaches below the peak; the default is 6")
      ->needs(log);
  command.add_option("--zoom", choice.zoom,
                     "1 shows the whole window; the default leaves out black margins");
  for (const Axis axis : all_axes) {
    const bool has_lengths = axis != Axis::polarization && axis != Axis::batch;
    command.add_option_function<std::string>(
        "--" + std::string(name_of(axis)),
        [&choice, axis](const std::string& entry) { choice.at[axis] = entry; },
        std::string("Show this entry: its number, from 0") + (has_lengths ? ", or a length" : ""));
  }
  command.callback([arguments] { plot(*arguments); });
}

void add_info(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("info", "List what a result or the file of a map holds");
  const auto file = std::make_shared<std::string>();
  command.add_option("FILE", *file, "A result, or a file in any format of maps")->required();
  const CLI::Option* json = command.add_flag("--json")->description("Print JSON");
  command.callback([file, json] { info(*file, json->count() > 0); });
}

void add_export(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("export", "Write a record or a designed map as .npy, FITS, TIFF or PNG");
  const auto request = std::make_shared<io::ExportRequest>();
  command.add_option("RESULT", request->source, "A result file")->required();
  command.add_option("NAME", request->name,
                     "A record, or a designed map as ID/KEY; the default is the only one");
  command
      .add_option("-o,--output", request->output,
                  "A file whose name ends in .npy, .fits, .tif or .png")
      ->required();
  command.add_option("--part", request->part, "Of complex values: " + io::joined(io::part_names));
  command.add_option("--levels", request->levels,
                     "The levels of a PNG; for a phase, those in a full turn. The default is 256");
  command.add_option("--white", request->white,
                     "For a PNG that is no wrapped phase: the value of its highest level");
  for (const Axis axis : {Axis::z, Axis::polarization, Axis::wavelength, Axis::batch}) {
    const bool has_lengths = axis == Axis::z || axis == Axis::wavelength;
    command.add_option_function<std::string>(
        "--" + std::string(name_of(axis)),
        [request, axis](const std::string& entry) { request->at[axis] = entry; },
        std::string("Write only this entry: its number, from 0") +
            (has_lengths ? ", or a length" : ""));
  }
  command.callback([request] { print(io::export_map(*request)); });
}

void add_lens(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("lens", "Print a lens's focal length and pupils, and draw it");
  const auto arguments = std::make_shared<LensArguments>();
  command.add_option("FILE", arguments->file, "A Zemax file, or a scene with a real_lens")
      ->required();
  command.add_option("-o,--output", arguments->output,
                     "Draw the layout into a PNG, SVG or PDF file");
  command
      .add_option("--glass", arguments->glasses, "Give a glass of the file an index or a material")
      ->type_name("NAME=MATERIAL")
      ->allow_extra_args(false);
  command
      .add_option("--catalogue", arguments->catalogues, "Search this .agf file for glasses first")
      ->allow_extra_args(false);
  command.add_flag("--json", arguments->json, "Print JSON");
  command.callback([arguments] { lens(*arguments); });
}

/// The help of the program itself, even while a command is being run.
std::string usage_of(const CLI::App& app, const std::string& name) {
  return app.get_formatter()->make_help(&app, name, CLI::AppFormatMode::Normal);
}

std::string help_on(const CLI::App& app, const std::string& topic) {
  if (topic.empty()) return usage_of(app, "undula") + "\n" + list_of_steps();
  const std::string word = io::lower_case(topic);
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() == word) return usage_of(*command, "undula " + word);
  }
  return word == "materials" ? list_of_materials() : help_on_step(topic);
}

void add_help(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("help", "List the steps, or the keys of one");
  const auto topic = std::make_shared<std::string>();
  CLI::Option* step =
      command.add_option("STEP", *topic, "A type of step, a command, or `materials`");
  const CLI::Option* markdown = command.add_flag("--markdown")
                                    ->description("Print the reference of all steps")
                                    ->excludes(step);
  command.callback([&app, topic, markdown] {
    print(markdown->count() > 0 ? markdown_reference() : help_on(app, *topic));
  });
}

int dispatch(int count, char** words) {
  CLI::App app("Undula: wave optics.", "undula");
  app.set_version_flag("--version", "undula " UNDULA_VERSION);
  app.require_subcommand(1);
  // One line for each command.
  add_run(app);
  add_gradient(app);
  add_optimize(app);
  add_check(app);
  add_plot(app);
  add_info(app);
  add_export(app);
  add_lens(app);
  app.add_subcommand("devices", "List the devices that can be used")->callback(list_devices);
  add_help(app);

  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    io::Names commands;
    for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
    if (count < 2) throw InputError("a command is needed: " + io::joined(commands));
    if (words[1][0] != '-') io::require_exact_name("command", words[1], commands);
    throw InputError(io::printable(error.what()) + "; see `undula help`");
  }
  return done;
}

int fail(ExitStatus status, const char* cause) {
  give_way_to_leader();
  print_error(cause);
  end_ranks(status);
  return status;
}

}  // namespace
}  // namespace undula::cli

int main(int count, char** words) {
  using namespace undula::cli;
  prepare_process();
  try {
    const int status = dispatch(count, words);
    leave_ranks();
    return status;
  } catch (const undula::InputError& error) {
    return fail(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(failed,
                "out of memory; use a smaller grid or fewer threads, or allow the program more");
  } catch (const std::exception& error) {
    return fail(failed, error.what());
  }
}
