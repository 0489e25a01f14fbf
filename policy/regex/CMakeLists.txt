add_library(verbatim_regex
  ascii_matcher.cc automaton.cc char_class.cc code_set.cc examples.cc letter_case.cc named_class.cc
  parse.cc parse_class.cc parse_escape.cc property.cc regex.cc search.cc shortcuts.cc size_limit.cc
  tree.cc tree_matcher.cc unicode.cc)
target_link_libraries(verbatim_regex PUBLIC verbatim_base PRIVATE PkgConfig::RE2)
