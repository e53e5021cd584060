<#-- The NOTICE of one archive. license-maven-plugin supplies the libraries from the module's pom. -->
Walhouse
Copyright 2027 The Walhouse authors

Walhouse is licensed under the Apache License, Version 2.0: see the file LICENSE.

This archive bundles the libraries below, each under the licences that its authors declare. A
library's own licence and notice files, where it has any, are inside its jar in a plugin zip, and
under META-INF/libraries in walhouse.jar. Each library's project publishes its source code.

No library's code is changed. The source connector's zip merges Debezium's jars into one, and
leaves out Debezium's connector class, transforms and converters.
<#list dependencyMap as entry>
<#assign library = entry.getKey()>

${library.groupId}:${library.artifactId}:${library.version}
  ${(library.name!library.artifactId)?trim}<#if library.url??>, ${library.url}</#if>
<#list library.licenses as licence>
  Licence: ${licence.name?trim}<#if licence.url??>, ${licence.url?trim}</#if>
</#list>
</#list>
