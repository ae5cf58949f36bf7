<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.neki</groupId>
    <artifactId>neki-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>neki-planner</artifactId>
  <name>neki-planner</name>
  <description>Binds and plans Postgres statements for a sharded cluster, with no I/O.</description>

  <properties>
    <neki.module.name>dev.neki.planner</neki.module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.neki</groupId>
      <artifactId>neki-parser</artifactId>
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
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <configuration>
            <excludePackageNames>dev.neki.planner.bind:dev.neki.planner.bound:dev.neki.planner.cost:dev.neki.planner.read:dev.neki.planner.rewrite:dev.neki.planner.route:dev.neki.planner.schema:dev.neki.planner.sql:dev.neki.planner.translate:dev.neki.planner.typing:dev.neki.planner.write</excludePackageNames>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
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
                    <include>dev.neki:neki-topology</include>
                    <include>dev.neki:neki-eval</include>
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
