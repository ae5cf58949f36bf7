<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.neki</groupId>
    <artifactId>neki-server-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>neki-engine</artifactId>
  <name>neki-engine</name>
  <description>The executor: queries, writes, COPY, DDL, constraints, sequences, session state and the catalog.</description>

  <properties>
    <neki.module.name>dev.neki.server.engine</neki.module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-coordinator</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-coordinator</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-parser</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-planner</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-vector</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-unsafe</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <!-- Naming every dependency keeps users of neki-server on one version of Netty and of Jackson. -->
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>flatten-maven-plugin</artifactId>
          <configuration>
            <flattenDependencyMode>all</flattenDependencyMode>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
            <!-- The frontend, the workflows and the connectors register with the engine, which does not know them. -->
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
