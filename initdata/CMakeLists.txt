# What a guest needs: from a disk image to the document and its digest.
add_library(verbatim_initdata_core
  disk_image.cc document.cc document_size.cc gzip.cc tee_field.cc
  toml/parser.cc toml/scalar.cc toml/scanner.cc toml/string.cc)
target_link_libraries(verbatim_initdata_core PUBLIC verbatim_base PRIVATE ZLIB::ZLIB)

add_library(verbatim_initdata
  annotation.cc form.cc measured.cc pack.cc pod_source.cc rewrite.cc source.cc source_json.cc
  survey.cc visit.cc)
target_link_libraries(verbatim_initdata PUBLIC verbatim_initdata_core PRIVATE verbatim_manifest)
