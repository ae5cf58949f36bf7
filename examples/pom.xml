<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>examples</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>Builds all examples at once. Each also stands alone.</description>

  <modules>
    <module>rewrite-query</module>
    <module>cross-shard-report</module>
    <module>tiny-server</module>
    <module>tracing-transport</module>
    <module>test-cluster</module>
    <module>local-pool</module>
  </modules>
</project>
