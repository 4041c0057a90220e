# shellcheck shell=bash
debian tomcat10 tomcat10-admin
python_program cfn-lint cfn-lint==1.64.0
