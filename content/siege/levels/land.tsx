<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" tiledversion="1.10.2" name="land" tilewidth="16" tileheight="16" tilecount="12" columns="4">
 <image source="../assets/land.png" width="64" height="48"/>
 <tile id="0" type="foundation">
  <properties>
   <property name="detour" type="int" value="12"/>
  </properties>
 </tile>
 <tile id="1" type="stump"/>
 <tile id="2" type="rubble"/>
 <tile id="3" type="tree">
  <properties>
   <property name="detour" type="int" value="30"/>
   <property name="health" type="int" value="120"/>
   <property name="solid" type="bool" value="true"/>
   <property name="yields" value="wood"/>
  </properties>
 </tile>
 <tile id="4" type="tree">
  <properties>
   <property name="detour" type="int" value="30"/>
   <property name="health" type="int" value="120"/>
   <property name="solid" type="bool" value="true"/>
   <property name="yields" value="wood"/>
  </properties>
 </tile>
 <tile id="5" type="rock">
  <properties>
   <property name="detour" type="int" value="60"/>
   <property name="health" type="int" value="300"/>
   <property name="solid" type="bool" value="true"/>
   <property name="stops_arrows" type="bool" value="true"/>
   <property name="yields" value="stone"/>
  </properties>
 </tile>
 <tile id="6" type="rock">
  <properties>
   <property name="detour" type="int" value="60"/>
   <property name="health" type="int" value="300"/>
   <property name="solid" type="bool" value="true"/>
   <property name="stops_arrows" type="bool" value="true"/>
   <property name="yields" value="stone"/>
  </properties>
 </tile>
</tileset>
