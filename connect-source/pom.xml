<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.walhouse</groupId>
    <artifactId>walhouse-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>walhouse-connect-source</artifactId>
  <description>The Postgres and NATS source connectors</description>

  <dependencies>
    <dependency>
      <groupId>io.walhouse</groupId>
      <artifactId>walhouse-transforms</artifactId>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-postgres</artifactId>
      <version>${debezium.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <!-- The compiler reads the annotations on the Postgres driver's classes. -->
      <groupId>org.checkerframework</groupId>
      <artifactId>checker-qual</artifactId>
      <version>3.55.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.walhouse</groupId>
      <artifactId>walhouse-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
