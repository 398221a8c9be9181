# Every FOLDER/NAME.cl or FOLDER/NAME.ll is a FileCheck test of the compiler, ir_FOLDER_NAME. run.sh describes them.
file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cl */*.ll)
foreach(case IN LISTS cases)
    string(REGEX REPLACE "(.*)/(.*)\\..*" "ir_\\1_\\2" name ${case})
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh
        $<TARGET_FILE:weft-compile> ${LLVM_ROOT}/bin ${CMAKE_CURRENT_SOURCE_DIR}/${case})
endforeach()
