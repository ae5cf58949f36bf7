<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.neki</groupId>
    <artifactId>neki-server-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>neki-plpgsql</artifactId>
  <name>neki-plpgsql</name>
  <description>The interpreter of PL/pgSQL.</description>

  <properties>
    <neki.module.name>dev.neki.server.plpgsql</neki.module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-engine</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
            <!-- The interpreter knows no module that comes after the engine. -->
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
                    <include>dev.neki:neki-parser</include>
                    <include>dev.neki:neki-pgwire</include>
                    <include>dev.neki:neki-topology</include>
                    <include>dev.neki:neki-eval</include>
                    <include>dev.neki:neki-planner</include>
                    <include>dev.neki:neki-sidecar</include>
                    <include>dev.neki:neki-coordinator</include>
                    <include>dev.neki:neki-engine</include>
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
