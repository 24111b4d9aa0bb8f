project: 123456 # your project's id
stack: scrapy:2.14-20260326
requirements:
  file: deploy/cloud-requirements.txt
