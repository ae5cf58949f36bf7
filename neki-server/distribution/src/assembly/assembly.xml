<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>distribution</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <files>
    <file>
      <source>${project.basedir}/../../neki</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>${project.build.directory}/neki.bash</source>
      <outputDirectory>completion</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.basedir}/src/assembly/neki@.service</source>
      <outputDirectory>systemd</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
  </files>

  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../..</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>README.md</include>
        <include>CHANGELOG.md</include>
        <include>LICENSE</include>
        <include>docs/**</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/../../conformance/src/test/resources/scripts/shop</directory>
      <outputDirectory>shop</outputDirectory>
      <excludes>
        <exclude>refused.txt</exclude>
      </excludes>
    </fileSet>
  </fileSets>

  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <scope>runtime</scope>
      <fileMode>0644</fileMode>
    </dependencySet>
  </dependencySets>
</assembly>
