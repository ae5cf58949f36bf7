<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.neki</groupId>
    <artifactId>neki-server-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>neki-coordinator</artifactId>
  <name>neki-coordinator</name>
  <description>Transactions over shards: two-phase commit, snapshots, deadlocks, primaries and replicas.</description>

  <properties>
    <neki.module.name>dev.neki.server.coordinator</neki.module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-pgwire</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-topology</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-eval</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-sidecar</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>scripted-shards</id>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <!-- Under maven.test.skip the jar is empty, but the modules that depend on it must still find it. -->
              <skip>false</skip>
              <includes>
                <include>dev/neki/server/coordinator/scripted/**</include>
              </includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
            <!-- The coordinator passes SQL on as text, and knows neither trees nor plans. -->
            <id>allowed-modules</id>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <bannedDependencies>
                  <excludes>
                    <exclude>dev.neki</exclude>
                  </excludes>
                  <includes>
                    <include>dev.neki:neki-pgwire</include>
                    <include>dev.neki:neki-topology</include>
                    <include>dev.neki:neki-eval</include>
                    <include>dev.neki:neki-sidecar</include>
                  </includes>
                </bannedDependencies>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
