<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.neki</groupId>
    <artifactId>neki-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>neki-server-parent</artifactId>
  <packaging>pom</packaging>
  <name>neki-server-parent</name>
  <description>The modules of the router. Each depends only on those listed before it.</description>

  <modules>
    <module>coordinator</module>
    <module>engine</module>
    <module>plpgsql</module>
    <module>frontend</module>
    <module>workflows</module>
    <module>connectors</module>
    <module>app</module>
    <module>distribution</module>
  </modules>

  <properties>
    <!-- Only app has an API. -->
    <maven.javadoc.skip>true</maven.javadoc.skip>
  </properties>
</project>
