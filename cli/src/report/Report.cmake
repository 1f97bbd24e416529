# --report, --explain and --junit. The page's style and scripts are put into it, and it into the program.
function(weir_embed_page)
  set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
  set(scripts model.js canvas.js graph.js timeline.js scatter.js records.js main.js)
  file(READ ${folder}/style.css style)
  set(script "")
  foreach(name IN LISTS scripts)
    file(READ ${folder}/${name} text)
    string(APPEND script "${text}\n")
  endforeach()
  file(READ ${folder}/page.html page)
  string(REPLACE "/* style */" "${style}" page "${page}")
  string(REPLACE "/* scripts */" "${script}" page "${page}")
  configure_file(${folder}/page_sources.hpp.in generated/page_sources.hpp @ONLY)
  foreach(name IN LISTS scripts ITEMS page.html style.css)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
  endforeach()
endfunction()
weir_embed_page()

target_include_directories(weir_main SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_sources(weir_main PRIVATE
  src/report/chronicle.cpp
  src/report/explanation.cpp
  src/report/junit.cpp
  src/report/lineage.cpp
  src/report/lineage_rows.cpp
  src/report/lineage_time.cpp
  src/report/lookups.cpp
  src/report/page.cpp
  src/report/paths.cpp
  src/report/reports.cpp
  src/report/run_data.cpp
  src/report/waits.cpp)
