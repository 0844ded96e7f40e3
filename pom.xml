<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.tensorberg</groupId>
  <artifactId>tensorberg</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>Vector tables for Apache Iceberg, and similarity joins in plain Spark SQL</description>

  <modules>
    <module>tensor-type</module>
    <module>lsh-core</module>
    <module>spark-ext</module>
    <module>bench</module>
    <module>src/test</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <!-- The profiles spark-3.5, spark-4.0 and spark-4.2 change these. -->
    <spark.minor>4.1</spark.minor>
    <spark.version>4.1.4</spark.version>
    <!-- For bin/tensorberg and the tests. Spark 4.1's own Hadoop, 3.4.2, fails on JDK 23 and later. -->
    <hadoop.version>3.4.3</hadoop.version>
    <scala.binary>2.13</scala.binary>
    <scala.version>2.13.17</scala.version>
    <iceberg.runtime>iceberg-spark-runtime-${spark.minor}_${scala.binary}</iceberg.runtime>
    <!-- With src/main/spark-${spark.minor}, the folders of spark-ext that this version compiles. -->
    <shims.4.0>since</shims.4.0>
    <shims.4.1>since</shims.4.1>
    <shims.4.2>before</shims.4.2>
    <!-- Where the modules that depend on Spark keep what they make for this version. -->
    <spark.target>target</spark.target>
    <iceberg.version>1.12.0</iceberg.version>
    <jmh.version>1.37</jmh.version>
    <!-- The last releases of these two that run on JDK 17. -->
    <errorprone.version>2.42.0</errorprone.version>
    <google-java-format.version>1.28.0</google-java-format.version>
    <!-- -Werror cannot be used, as javac 17 always warns about the incubating vector module.
         bin/test fails on any other warning. -->
    <errorprone.flags>-XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/${errorprone.excluded}/.*</errorprone.flags>
    <errorprone.excluded>generated-sources</errorprone.excluded>
    <!-- The profile "all" clears these two. -->
    <tests.excludedTags>heavy</tests.excludedTags>
    <!-- Tests on Spark spend more on the optimizing compiler than it saves them. Without it they
         use the scalar kernels, and the tests of tensor-type and lsh-core cover the SIMD ones. -->
    <tests.sparkJit>-XX:TieredStopAtLevel=1</tests.sparkJit>
    <tests.sparkJvm>@${maven.multiModuleProjectDirectory}/bin/jvm.options ${tests.sparkJit} -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -XX:MetaspaceSize=512m -Dlog4j2.configurationFile=${maven.multiModuleProjectDirectory}/bin/log4j2.properties</tests.sparkJvm>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.13.4</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.apache.spark</groupId>
        <artifactId>spark-sql_${scala.binary}</artifactId>
        <version>${spark.version}</version>
      </dependency>
      <dependency>
        <groupId>org.apache.spark</groupId>
        <artifactId>spark-mllib_${scala.binary}</artifactId>
        <version>${spark.version}</version>
      </dependency>
      <dependency>
        <groupId>org.apache.iceberg</groupId>
        <artifactId>${iceberg.runtime}</artifactId>
        <version>${iceberg.version}</version>
      </dependency>
      <dependency>
        <groupId>org.apache.hadoop</groupId>
        <artifactId>hadoop-client-api</artifactId>
        <version>${hadoop.version}</version>
      </dependency>
      <dependency>
        <groupId>org.apache.hadoop</groupId>
        <artifactId>hadoop-client-runtime</artifactId>
        <version>${hadoop.version}</version>
      </dependency>
      <!-- Spark's own. Maven would otherwise pick an older one from a library of Spark ML. -->
      <dependency>
        <groupId>org.scala-lang</groupId>
        <artifactId>scala-library</artifactId>
        <version>${scala.version}</version>
      </dependency>
      <dependency>
        <groupId>org.xerial</groupId>
        <artifactId>sqlite-jdbc</artifactId>
        <version>3.50.3.0</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <compilerArgs>
              <arg>--add-modules=jdk.incubator.vector</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <argLine>--add-modules=jdk.incubator.vector -Xmx2g -XX:+UseSerialGC</argLine>
            <excludedGroups>${tests.excludedTags}</excludedGroups>
            <systemPropertyVariables>
              <tensorberg.root>${maven.multiModuleProjectDirectory}</tensorberg.root>
              <jqwik.database />
              <jqwik.reporting.onlyfailures>true</jqwik.reporting.onlyfailures>
              <jqwik.shrinking.default>OFF</jqwik.shrinking.default>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Maven runs the tests on 4.1. python/tests/deploy/test_platforms.py runs some on the others. -->
    <profile>
      <id>spark-3.5</id>
      <properties>
        <spark.minor>3.5</spark.minor>
        <spark.version>3.5.10</spark.version>
        <hadoop.version>3.3.4</hadoop.version>
        <scala.binary>2.12</scala.binary>
        <scala.version>2.12.18</scala.version>
        <shims.4.0>before</shims.4.0>
        <shims.4.1>before</shims.4.1>
        <spark.target>target/spark-3.5</spark.target>
        <maven.test.skip>true</maven.test.skip>
      </properties>
    </profile>
    <profile>
      <id>spark-4.0</id>
      <properties>
        <spark.minor>4.0</spark.minor>
        <spark.version>4.0.5</spark.version>
        <hadoop.version>3.4.1</hadoop.version>
        <scala.version>2.13.16</scala.version>
        <shims.4.1>before</shims.4.1>
        <spark.target>target/spark-4.0</spark.target>
        <maven.test.skip>true</maven.test.skip>
      </properties>
    </profile>
    <!-- The default, for scripts that name every version. -->
    <profile>
      <id>spark-4.1</id>
    </profile>
    <profile>
      <id>spark-4.2</id>
      <properties>
        <spark.minor>4.2</spark.minor>
        <spark.version>4.2.1</spark.version>
        <hadoop.version>3.5.0</hadoop.version>
        <scala.version>2.13.18</scala.version>
        <!-- Iceberg has no runtime for 4.2. This one serves only to compile. -->
        <iceberg.runtime>iceberg-spark-runtime-4.1_2.13</iceberg.runtime>
        <shims.4.2>since</shims.4.2>
        <spark.target>target/spark-4.2</spark.target>
        <maven.test.skip>true</maven.test.skip>
      </properties>
    </profile>
    <!-- bin/test turns this on when asked for all tests. -->
    <profile>
      <id>all</id>
      <properties>
        <tests.excludedTags />
        <tests.sparkJit />
      </properties>
    </profile>
    <!-- bin/test turns this on. A user's build needs none of these tools. -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.5.0</version>
            <configuration>
              <java>
                <includes>
                  <include>src/main/java/**/*.java</include>
                  <include>src/main/spark-*/**/*.java</include>
                  <include>src/test/java/**/*.java</include>
                  <include>docker/*.java</include>
                </includes>
                <googleJavaFormat>
                  <version>${google-java-format.version}</version>
                </googleJavaFormat>
                <removeUnusedImports />
              </java>
            </configuration>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${errorprone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.12.10</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs combine.children="append">
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne ${errorprone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.tensorberg -XepOpt:NullAway:CustomInitializerAnnotations=org.openjdk.jmh.annotations.Setup -XepOpt:NullAway:ExternalInitAnnotations=picocli.CommandLine.Command -XepOpt:NullAway:ExcludedFieldAnnotations=org.openjdk.jmh.annotations.Param</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne ${errorprone.flags} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
