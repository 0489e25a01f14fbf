# What a measured document means, and how two differ.
add_library(verbatim_review
  brief.cc changes.cc comparison.cc document_audit.cc guest_settings.cc hunks.cc meaning.cc page.cc
  usual.cc waivers.cc)
target_link_libraries(verbatim_review PUBLIC verbatim_initdata verbatim_audit PRIVATE verbatim_regex)
