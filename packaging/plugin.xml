<?xml version="1.0" encoding="UTF-8"?>
<!-- The Kafka Connect plugin archive of one module. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <files>
    <file>
      <source>../packaging/manifest.json</source>
      <filtered>true</filtered>
    </file>
    <file>
      <source>../LICENSE</source>
      <outputDirectory>doc</outputDirectory>
    </file>
    <file>
      <source>${project.build.directory}/NOTICE</source>
      <outputDirectory>doc</outputDirectory>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>../docs</directory>
      <outputDirectory>doc</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>../connector-configs</directory>
      <outputDirectory>etc</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>${project.build.directory}/bundled</directory>
      <outputDirectory>lib</outputDirectory>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <excludes>
        <!-- The source's pom puts what it needs of Debezium into "bundled". -->
        <exclude>io.debezium:*</exclude>
        <!-- These are "provided", but this plugin finds them again below other libraries. -->
        <exclude>org.checkerframework:*</exclude>
        <exclude>org.jspecify:*</exclude>
        <exclude>org.slf4j:*</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
