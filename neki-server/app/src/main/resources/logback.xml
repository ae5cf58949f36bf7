<?xml version="1.0" encoding="UTF-8"?>
<!-- Standard output is for what commands print, so the log goes to standard error. NEKI_LOG sets our own level. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd HH:mm:ss.SSS} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.neki" level="${NEKI_LOG:-INFO}"/>
  <!-- It would log each error that a client is told of, with the user name of a refused login. -->
  <logger name="org.mariadb" level="OFF"/>
  <!-- It logs each failed call, and an outage of etcd is reported once by our own code. -->
  <logger name="io.etcd" level="OFF"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
