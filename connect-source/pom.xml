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

  <properties>
    <plugin.type>source</plugin.type>
    <!-- Debezium's transforms and converters are not bundled. -->
    <license.excludedArtifacts>debezium-connect-plugins</license.excludedArtifacts>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.walhouse</groupId>
      <artifactId>walhouse-transforms</artifactId>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-postgres</artifactId>
      <version>${debezium.version}</version>
      <!-- The worker provides them. -->
      <exclusions>
        <exclusion>
          <groupId>org.apache.kafka</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <!-- Only for the archive, which offers both source connectors. -->
      <groupId>io.walhouse</groupId>
      <artifactId>walhouse-connect-nats</artifactId>
      <scope>runtime</scope>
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

  <build>
    <plugins>
      <plugin>
        <!--
          The archive holds Debezium as a library. A worker offers every connector, transform and
          converter that it finds to the whole cluster, so those classes are left out.
        -->
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/bundled/debezium-${debezium.version}.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <artifactSet>
                <includes>
                  <include>io.debezium:*</include>
                </includes>
                <excludes>
                  <exclude>io.debezium:debezium-connect-plugins</exclude>
                  <exclude>io.walhouse:*</exclude>
                </excludes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/services/org.apache.kafka.*</exclude>
                    <exclude>META-INF/services/io.debezium.converters.*</exclude>
                    <exclude>META-INF/services/io.debezium.metadata.*</exclude>
                    <exclude>io/debezium/connector/postgresql/PostgresConnector.class</exclude>
                    <exclude>io/debezium/connector/postgresql/converters/**</exclude>
                    <exclude>io/debezium/connector/postgresql/metadata/**</exclude>
                    <exclude>io/debezium/connector/postgresql/transforms/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>license-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
