add_library(verbatim_manifest
  base64_edit.cc carrier.cc documents.cc edit.cc folder.cc json_reader.cc layout.cc node.cc
  object.cc tree_builder.cc typed.cc workload.cc yaml_hint.cc yaml_reader.cc)
target_link_libraries(verbatim_manifest PUBLIC verbatim_base PRIVATE PkgConfig::YAML)
