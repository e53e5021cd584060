<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.walhouse</groupId>
    <artifactId>walhouse-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>walhouse-diagnostics</artifactId>
  <description>What the commands check and verify do</description>

  <dependencies>
    <dependency>
      <groupId>io.walhouse</groupId>
      <artifactId>walhouse-connect-source</artifactId>
    </dependency>
    <dependency>
      <groupId>io.walhouse</groupId>
      <artifactId>walhouse-connect-sink</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-api</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
