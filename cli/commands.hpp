// What the program does, once its arguments are parsed. Each command throws if it fails.
#pragma once

#include <map>
#include <string>

#include "cli/terminal.hpp"
#include "undula/engine/plan.hpp"

namespace undula::cli {

struct SceneArguments {
  std::string scene;
  std::map<std::string, std::string> overrides;
  std::string output;
  int threads = 0;
  Device device = Device::cpu;
  bool strict = false;
  bool plot = false;
  bool compress = false;
  bool resume = false;
  bool verify = false;
  bool json = false;
  Index max_memory = 0;
};

/// Those of every command that computes. They print to the terminal, around `bar`.
Options options_for(const SceneArguments& arguments, ProgressBar& bar);

void run(const SceneArguments& arguments);
void gradient(const SceneArguments& arguments);
void optimize(const SceneArguments& arguments);
void check(const SceneArguments& arguments);
void info(const std::string& file, bool json);
void list_devices();

/// Makes signals that end the program remove its unfinished files, and makes a file that grows past
/// the system's limit an ordinary failure.
void prepare_process();
/// Removes those files, and dies of the signal.
void end_on_signal(int signal);

}  // namespace undula::cli
