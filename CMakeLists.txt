cmake_minimum_required(VERSION 3.16)
project(articulation_perception)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# The messages already make a Python package of this name, and ament_python_install_package
# refuses a second one. So the source goes into theirs.
set(python_package "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${python_package}" PATTERN "*.pyc" EXCLUDE)
install(DIRECTORY models DESTINATION "${python_package}")

install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)
install(PROGRAMS scripts/moveit_bridge scripts/node scripts/open_part scripts/play
  DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/articulation-perception DESTINATION bin)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(ros test/ros TIMEOUT 900 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
