#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <span>
#include <sstream>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "cli/manual.h"
#include "cli/output.h"

namespace verbatim::cli {

// One invocation of the program.
struct Command::Run {
  std::span<char*> arguments;  // What is left for CLI11 to parse.
  Exit result = Exit::kBadInput;
};

namespace {

// "verbatim initdata pack", or as much of it as was understood.
std::string chosen_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return app.get_name() + (chosen.empty() ? "" : " " + chosen_command(*chosen.front()));
}

CommandDescription describe(const CLI::App& app) {
  CommandDescription command = {app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    CommandDescription::Argument argument = {.help = option->get_description()};
    if (option->get_positional()) {
      argument.names = {option->get_name() + (option->get_items_expected_max() > 1 ? "..." : "")};
      command.positionals.push_back(argument);
      continue;
    }
    for (const std::string& name : option->get_snames()) argument.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) argument.names.push_back("--" + name);
    if (option->get_items_expected_max() > 0) argument.value = option->get_type_name();
    command.options.push_back(argument);
  }
  for (const CLI::App* inner : app.get_subcommands({}))
    command.commands.push_back(describe(*inner));
  return command;
}

std::string generate(const CLI::App& app, const std::string& kind, const std::string& version) {
  if (kind == "man") return man_page(describe(app), version);
  if (kind == "bash") return bash_completion(describe(app));
  if (kind == "zsh") return zsh_completion(describe(app));
  throw BadInput("usage", "--generate takes man, bash or zsh, not " + quote_start(kind));
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& help) {
  CLI::App& child = *app_->add_subcommand(name, help);
  child.require_subcommand(0, 0)->footer(std::string());
  app_->require_subcommand(1);
  return {child, *run_};
}

void Command::required(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->required()->type_name("");
}

void Command::required(const std::string& name, std::vector<std::string>& target,
                       const std::string& help) {
  app_->add_option(name, target, help)->required()->type_name("");
  // CLI11 would read "[a,b]" as two arguments and "[]" as none, and so leave a file unexamined.
  app_->preparse_callback([run = run_](size_t /*count*/) {
    for (const std::string_view word : run->arguments) {
      if (!word.starts_with('[') || !word.ends_with(']')) continue;
      throw BadInput("usage",
                     quote_start(word) + " looks like a list; put ./ before a file's name");
    }
  });
}

void Command::optional(const std::string& name, std::optional<std::string>& target,
                       const std::string& value_name, const std::string& help) {
  // An empty value stays a value: `--nonce "$UNSET"` must not read as no nonce.
  app_->add_option_function<std::string>(
          name, [&target](const std::string& value) { target = value; }, help)
      ->type_name(value_name);
}

void Command::repeated(const std::string& name, std::vector<std::string>& target,
                       const std::string& value_name, const std::string& help) {
  // With extra arguments allowed, CLI11 would split "[a,b]" into two values.
  app_->add_option(name, target, help)->type_name(value_name)->allow_extra_args(false);
}

void Command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help)->disable_flag_override();
}

void Command::after_dashes(std::vector<std::string>& target) {
  std::span<char*>& arguments = run_->arguments;
  if (arguments.size() < 2 || arguments[1] != app_->get_name()) return;
  const auto dashes = std::find(arguments.begin(), arguments.end(), std::string_view("--"));
  if (dashes == arguments.end()) return;
  // A "--" with nothing after it is an unset variable, not a request for the default.
  if (dashes + 1 == arguments.end()) throw BadInput("usage", "nothing follows \"--\"");
  target.assign(dashes + 1, arguments.end());
  arguments = {arguments.begin(), dashes};
}

std::vector<char*> Command::words() const {
  return {run_->arguments.begin(), run_->arguments.end()};
}

void Command::footer(const std::string& text) { app_->footer(text); }

void Command::on_run(std::function<Exit()> action) {
  app_->callback([run = run_, action = std::move(action)] { run->result = action(); });
}

int Command::run_program(int argc, char** argv, const std::string& name, const std::string& version,
                         const std::string& help, void (*declare)(Command)) {
  CLI::App app(help, name);
  Run run{{argv, static_cast<size_t>(argc)}};
  Exit& result = run.result;
  try {
    app.set_version_flag("--version", name + " " + version);
    // Like --version, it ends the parse at once.
    const auto print_and_end = [&](const std::string& kind) {
      throw CLI::CallForVersion(generate(app, kind, version), 0);
    };
    app.add_option_function<std::string>("--generate", print_and_end,
                                         "Print the man page, or a shell's completion")
        ->type_name("man|bash|zsh")
        ->trigger_on_parse();
    declare(Command(app, run));
    try {
      app.parse(static_cast<int>(run.arguments.size()), argv);
    } catch (const CLI::Success& request) {
      // CLI11 would write to std::cout, and ignore a failure.
      std::ostringstream text;
      app.exit(request, text);
      write_file("-", text.str());
      result = Exit::kYes;
    }
  } catch (const CLI::ParseError& error) {
    const auto unknown = app.remaining(true);
    print_message((unknown.empty() ? printable(error.what())
                                   : "unexpected argument " + quote(unknown.front())) +
                  "; see `" + chosen_command(app) + " --help`");
    result = Exit::kBadInput;
  } catch (const BadInput& error) {
    print_message(error.what());
    result = Exit::kBadInput;
  } catch (const CannotDecide& error) {
    print_message(std::string("cannot decide: ") + error.what());
    result = Exit::kCannotDecide;
  } catch (const std::bad_alloc&) {
    print_message(out_of_memory("cannot decide").what());
    result = Exit::kCannotDecide;
  } catch (const std::exception& error) {
    print_message("cannot decide: internal error: " + printable(error.what()));
    result = Exit::kCannotDecide;
  }
  return static_cast<int>(result);
}

}  // namespace verbatim::cli
