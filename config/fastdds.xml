<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS buffers that hold whole pictures, and services that wait for a new caller.
  The node takes them by itself; for the camera's driver:
    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml
  It adds no network transport, so a limit on discovery, such as localhost only, still holds.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <sendSocketBufferSize>4194304</sendSocketBufferSize>
      <listenSocketBufferSize>8388608</listenSocketBufferSize>
    </rtps>
  </participant>
  <!--
    A service drops its answer if it has not discovered the caller within this time, 0.1 s by
    default. Discovery repeats a lost announcement once a second.
  -->
  <data_writer profile_name="service">
    <qos>
      <reliability>
        <kind>RELIABLE</kind>
        <max_blocking_time><sec>5</sec></max_blocking_time>
      </reliability>
    </qos>
  </data_writer>
</profiles>
