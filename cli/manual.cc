#include "cli/manual.h"

#include <fmt/format.h>

#include <functional>

#include "base/escape.h"
#include "base/text.h"

namespace verbatim::cli {
namespace {

using Description = CommandDescription;

// Visits each command with its whole name, such as "verbatim initdata pack".
void visit(const Description& command, const std::string& path,
           const std::function<void(const Description&, const std::string&)>& action) {
  action(command, path);
  for (const Description& inner : command.commands) visit(inner, path + " " + inner.name, action);
}

std::string roff(std::string_view text) {
  std::string line = replaced(replaced(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + replaced(replaced(replaced(line, "\n", " "), "`", "\\(ga"), "'", "\\(aq");
}

std::string arguments_of(const Description& command) {
  std::string text;
  for (const auto* list : {&command.positionals, &command.options}) {
    for (const Description::Argument& argument : *list) {
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                          roff(fmt::format("{}", fmt::join(argument.names, ", "))),
                          roff(argument.value), roff(argument.help));
    }
  }
  return command.footer.empty() ? text : text + ".PP\n" + roff(command.footer) + "\n";
}

// The arms of a shell's `case` on a command's whole name, which set `commands` and `flags`.
std::string cases_of(const Description& program, bool with_help) {
  std::string text;
  const auto word = [&](const std::string& name, const std::string& help) {
    return " " + shell_word(with_help ? name + ":" + help : name);
  };
  visit(program, program.name, [&](const Description& command, const std::string& path) {
    std::string commands;
    std::string options;
    for (const Description& inner : command.commands) commands += word(inner.name, inner.help);
    for (const Description::Argument& option : command.options) {
      for (const std::string& name : option.names) options += word(name, option.help);
    }
    text +=
        fmt::format("      {}) commands=({}) flags=({}) ;;\n", shell_word(path), commands, options);
  });
  return text;
}

}  // namespace

std::string man_page(const Description& program, const std::string& version) {
  std::string page = fmt::format(".TH {0} 1 \"\" \"Verbatim {1}\"\n.SH NAME\n{0} \\- {2}\n",
                                 program.name, version, roff(program.help));
  visit(program, program.name, [&](const Description& command, const std::string& path) {
    std::string usage = command.commands.empty() ? " [OPTIONS]" : " COMMAND";
    for (const auto& positional : command.positionals) usage += " " + positional.names[0];
    if (&command == &program) {
      page += fmt::format(".SH SYNOPSIS\n\\fB{}\\fR{}\n.SH DESCRIPTION\n{}{}", roff(path), usage,
                          arguments_of(command), command.commands.empty() ? "" : ".SH COMMANDS\n");
    } else if (command.commands.empty()) {
      page += fmt::format(".SS \"{}{}\"\n{}.\n{}", roff(path), usage, roff(command.help),
                          arguments_of(command));
    }
  });
  return page +
         ".SH SEE ALSO\nThe manual, in \\fIshare/doc/verbatim\\fR where Verbatim is installed.\n";
}

// Both walk the words so far down the tree of commands. Where there is none left, a word is a file.
std::string bash_completion(const Description& program) {
  return fmt::format(R"(_{0}() {{
  local place={0} word commands flags current=${{COMP_WORDS[COMP_CWORD]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}" ''; do
    case $place in
{1}    esac
    ((${{#commands[@]}} == 0)) || place+=" $word"
  done
  [[ $current != -* ]] || commands=("${{flags[@]}}")
  mapfile -t COMPREPLY < <(compgen -W "${{commands[*]}}" -- "$current")
}}
complete -o default -F _{0} {0}
)",
                     program.name, cases_of(program, false));
}

std::string zsh_completion(const Description& program) {
  return fmt::format(R"(#compdef {0}
local place={0} word
local -a commands flags
for word in "${{(@)words[2,CURRENT-1]}}" ''; do
    case $place in
{1}    esac
  ((${{#commands}} == 0)) || place+=" $word"
done
if [[ $PREFIX == -* ]]; then
  _describe option flags
elif ((${{#commands}} > 0)); then
  _describe command commands
else
  _files
fi
)",
                     program.name, cases_of(program, true));
}

}  // namespace verbatim::cli
