<?xml version="1.0" encoding="UTF-8"?>
<!-- The Kafka Connect plugin archive of Debezium's own jars, as Debezium publishes them. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <files>
    <file>
      <source>../LICENSE</source>
      <outputDirectory>doc</outputDirectory>
    </file>
    <file>
      <source>${project.build.directory}/NOTICE</source>
      <outputDirectory>doc</outputDirectory>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
    </dependencySet>
  </dependencySets>
</assembly>
