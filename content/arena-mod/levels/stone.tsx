<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" tiledversion="1.8.2" name="stone" tilewidth="16" tileheight="16" tilecount="2" columns="2">
 <image source="../assets/stone.png" width="32" height="16"/>
</tileset>
